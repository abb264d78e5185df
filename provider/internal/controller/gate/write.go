package gate

import (
	"reflect"
	"slices"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/certs"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/impact"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/impact/risk"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// Write is the write of one object, as the user's transforms have left it. The run of a gate is a Write with no object.
type Write struct {
	Phase manifest.Phase
	// The object is in one of these fields, if its kind can harm admission or a load balancer.
	certs.Write
	Params *risk.IngressClassParams
	Class  *networkingv1.IngressClass
	// Rolls says that the Deployment gets new pods.
	Rolls bool
	// pruned is set instead for the deletes of the admission gate.
	pruned []manifest.Ref
}

// WriteOf returns the write of an object. old is the object as it was last written, or nil.
// What is not known counts as left out.
func WriteOf(phase manifest.Phase, o, old manifest.Object) (Write, error) {
	known := func(v any) any {
		return prop.Map(prop.Reveal(v), func(_ prop.Path, leaf any) any {
			if leaf == (prop.Unknown{}) {
				return nil
			}
			return leaf
		})
	}
	tree := known(map[string]any(o)).(map[string]any)
	write := Write{Phase: phase, Write: certs.Write{Ref: manifest.Object(tree).Ref()}}

	var typed any
	switch {
	case phase == manifest.PhaseParams:
		typed = &write.Params
	case write.Ref.Kind == manifest.KindIngressClass:
		typed = &write.Class
	case phase == manifest.PhaseSecret:
		typed = &write.Secret
	case phase == manifest.PhaseDeployment:
		typed = &write.Deployment
		write.Rolls = !reflect.DeepEqual(known(o.At("spec", "template")), known(old.At("spec", "template")))
	case phase == manifest.PhaseWebhooks:
		typed = &write.Webhooks
	default:
		return write, nil
	}
	return write, prop.ToJSON(tree, typed)
}

// bearsOnBalancers reports whether the write can change how the controller treats a load balancer.
func (w Write) bearsOnBalancers() bool {
	isClass := func(ref manifest.Ref) bool {
		return ref.Kind == manifest.KindIngressClass || ref.Kind == manifest.KindIngressClassParams
	}
	return w.Params != nil || w.Class != nil || w.Deployment != nil || slices.ContainsFunc(w.pruned, isClass)
}

// applyTo makes the write part of a change.
func (w Write) applyTo(change *impact.Change) {
	switch {
	case w.Params != nil:
		change.After = change.After.WithClasses(nil, []risk.IngressClassParams{*w.Params})
	case w.Class != nil:
		change.After = change.After.WithClasses([]networkingv1.IngressClass{*w.Class}, nil)
	case w.Deployment != nil:
		change.After = change.After.WithPods(w.Deployment)
		change.CRDs.Flags = change.After.Settings.Flags
	}
}

// asFarAsWritten returns the approved controller, with the live objects of each phase that comes before the write.
// The two differ if a flag has left one of those objects out.
func (w Write) asFarAsWritten(approved, live impact.Controller) impact.Controller {
	switch {
	case w.Phase > manifest.PhaseDeployment:
		return live
	case w.Phase > manifest.PhaseSetup:
		approved.Settings.Classes, approved.Settings.Params = live.Settings.Classes, live.Settings.Params
	case w.Phase > manifest.PhaseParams:
		approved.Settings.Params = live.Settings.Params
	}
	return approved
}
