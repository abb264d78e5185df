package install

import (
	"reflect"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install/risk"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// Step is one thing that an `up` does: the write of an object as the user's transforms have left
// it, or the run of a gate, which has only a Phase.
type Step struct {
	Phase manifest.Phase
	Ref   manifest.Ref

	// The object is in one of these, if its kind can harm admission or a load balancer.
	Params     *risk.IngressClassParams
	Class      *networkingv1.IngressClass
	Secret     *corev1.Secret
	Deployment *appsv1.Deployment
	Webhooks   *admissionv1.MutatingWebhookConfiguration

	// Rolls says that the Deployment gets new pods.
	Rolls bool
}

// WriteOf returns the step that writes an object. old is the object as it was last written, or nil.
// What is not known counts as left out.
func WriteOf(phase manifest.Phase, o, old manifest.Object) (Step, error) {
	known := func(v any) any {
		return prop.Map(prop.Reveal(v), func(_ prop.Path, leaf any) any {
			if leaf == (prop.Unknown{}) {
				return nil
			}
			return leaf
		})
	}
	tree := known(map[string]any(o)).(map[string]any)
	step := Step{Phase: phase, Ref: manifest.Object(tree).Ref()}

	var typed any
	switch {
	case phase == manifest.PhaseParams:
		typed = &step.Params
	case step.Ref.Kind == manifest.KindIngressClass:
		typed = &step.Class
	case phase == manifest.PhaseSecret:
		typed = &step.Secret
	case phase == manifest.PhaseDeployment:
		typed = &step.Deployment
		step.Rolls = !reflect.DeepEqual(known(o.At("spec", "template")), known(old.At("spec", "template")))
	case phase == manifest.PhaseWebhooks:
		typed = &step.Webhooks
	default:
		return step, nil
	}
	return step, prop.ToJSON(tree, typed)
}

// TouchesAdmission reports whether the step can part the pods' certificate from the webhooks' trust.
func (s Step) TouchesAdmission() bool {
	return s.Secret != nil || s.Deployment != nil || s.Webhooks != nil
}

// step returns the step at hand. The preflight gate comes before all.
func (req Request) step() Step {
	if len(req.Steps) == 0 {
		return Step{}
	}
	return req.Steps[len(req.Steps)-1]
}

// passed reports whether the run is beyond a phase, so that what it has not written there stays as it is.
func (req Request) passed(phase manifest.Phase) bool { return req.step().Phase > phase }

// writtenDeployment returns the Deployment if this run has written it or is about to, and otherwise nil.
func (req Request) writtenDeployment() *appsv1.Deployment {
	for _, step := range req.Steps {
		if step.Deployment != nil {
			return step.Deployment
		}
	}
	return nil
}
