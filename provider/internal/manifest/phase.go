package manifest

// Phase is a step of the install. Each waits for the one before it, and destroy runs them backwards.
type Phase int

// The phases, in order.
const (
	// PhaseFoundation holds what other objects are made in or of.
	PhaseFoundation Phase = iota
	// PhaseSetup holds all that has no other phase. It outlives the pods, which matters most for the
	// IngressClass: a controller that loses it disowns its Ingresses.
	PhaseSetup
	PhaseSecret
	PhaseDeployment
	// PhaseWebhooks goes last: webhooks fail closed, so they must not exist before a pod can answer.
	PhaseWebhooks
)

// PhaseOf returns the phase that o belongs to.
func (in Install) PhaseOf(o Object) Phase {
	switch ref := o.Ref(); {
	case ref.Kind == KindNamespace || ref.Kind == KindCRD:
		return PhaseFoundation
	case in.IsSecret(o):
		return PhaseSecret
	case in.IsDeployment(o):
		return PhaseDeployment
	case ref.IsWebhook():
		return PhaseWebhooks
	}
	return PhaseSetup
}
