package manifest

// Phase is a step of the install. Each waits for the one before it, and destroy runs them backwards.
type Phase int

// The phases, in order.
const (
	// PhaseFoundation holds what other objects are made in or of.
	PhaseFoundation Phase = iota
	// PhaseParams goes before the IngressClass, so that the class never names params that do not exist.
	PhaseParams
	// PhaseSetup holds all that has no other phase. It outlives the pods, which matters most for the
	// IngressClass: a controller that loses it disowns its Ingresses.
	PhaseSetup
	PhaseSecret
	PhaseDeployment
	// PhaseWebhooks goes last: webhooks fail closed, so they must not exist before a pod can answer.
	PhaseWebhooks
)

// Phase returns the phase that the controller's own object of that kind belongs to.
func (r Ref) Phase() Phase {
	switch r.Kind {
	case KindNamespace, KindCRD:
		return PhaseFoundation
	case KindIngressClassParams:
		return PhaseParams
	case KindSecret:
		return PhaseSecret
	case KindDeployment:
		return PhaseDeployment
	case KindMutatingWebhook, KindValidatingWebhook:
		return PhaseWebhooks
	}
	return PhaseSetup
}

// PhaseOf returns the phase that o belongs to. A fork's further Secrets and Deployments are set-up.
func (in Install) PhaseOf(o Object) Phase {
	phase := o.Ref().Phase()
	if phase == PhaseSecret && !in.IsSecret(o) || phase == PhaseDeployment && !in.IsDeployment(o) {
		return PhaseSetup
	}
	return phase
}
