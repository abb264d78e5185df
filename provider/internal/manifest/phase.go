package manifest

// Phase is a step of the install. Each waits for the one before it, and destroy runs them backwards.
type Phase int

// The phases, in order.
const (
	// PhaseFoundation holds the namespace and the CRDs, which must exist before the objects that use them.
	PhaseFoundation Phase = iota
	// PhaseParams goes before the IngressClass, so that the class never names params that do not exist.
	PhaseParams
	// PhaseSetup holds every object that has no other phase. These outlive the pods, which matters most for the
	// IngressClass: a controller that cannot find its class stops serving its Ingresses.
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

// PhaseOf returns the phase that o belongs to. If a fork of the chart has more Secrets or Deployments, those are in
// PhaseSetup.
func (in Install) PhaseOf(o Object) Phase {
	phase := o.Ref().Phase()
	if phase == PhaseSecret && !in.IsSecret(o) || phase == PhaseDeployment && !in.IsDeployment(o) {
		return PhaseSetup
	}
	return phase
}
