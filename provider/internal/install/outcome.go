package install

import (
	"maps"
	"reflect"

	appsv1 "k8s.io/api/apps/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install/risk"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// Outcome is what decides how a controller treats the cluster's load balancers.
type Outcome struct {
	// Settings have all of the cluster's classes and params.
	Settings    risk.Settings
	ClusterName string
	// Lease is the lock by which its pods take turns. It is empty if they do not.
	Lease manifest.Ref
}

// Rendered is what some inputs gave before any transform.
type Rendered struct {
	Settings    risk.Settings
	ClusterName string
}

// Foresee returns what the run will leave, as far as its steps have shown.
//
// The user's transforms are seen only in a step's own write. Until then, a setting that the inputs
// have not changed is taken to stay as it is in the cluster, where the same transforms put it.
func Foresee(req Request, cluster Snapshot) Outcome { return situationOf(req, cluster).outcome() }

func (s situation) outcome() Outcome {
	out := s.podsAfter()
	out.Settings.Classes, out.Settings.Params = s.classesAfter()
	return out
}

// present returns the controller as it is. With no Deployment that has only the classes and params.
func (s situation) present() Outcome {
	var now Outcome
	if running := s.cluster.Running; running != nil {
		now = OutcomeOf(running)
	}
	var classes []networkingv1.IngressClass
	for _, class := range s.cluster.Classes {
		classes = append(classes, *class)
	}
	live := risk.New("", nil, classes, s.cluster.Params)
	now.Settings.Classes, now.Settings.Params = live.Classes, live.Params
	return now
}

// OutcomeOf returns what a Deployment's pods decide by themselves.
func OutcomeOf(d *appsv1.Deployment) Outcome {
	container := manifest.PodContainer(d.Spec.Template.Spec)
	flags := manifest.Flags(container.Args)
	out := Outcome{Settings: risk.New(container.Image, container.Args, nil, nil), ClusterName: flags[lbc.FlagClusterName]}
	if namespace, name, elects := lbc.LeaseOf(flags, d.Namespace); elects {
		out.Lease = leaseRef(namespace).Named(namespace, name)
	}
	return out
}

// lastRendered returns nil unless the cluster's objects are the result of earlier inputs.
func (s situation) lastRendered() *Rendered {
	if s.runsForeignPods() {
		return nil
	}
	return s.WasRendered
}

func (s situation) podsAfter() Outcome {
	running, was := s.cluster.Running, s.lastRendered()
	switch written := s.writtenDeployment(); {
	case written != nil:
		return OutcomeOf(written)
	case running != nil && s.passed(manifest.PhaseDeployment):
		return OutcomeOf(running)
	case running == nil || was == nil:
		return Outcome{Settings: s.Settings, ClusterName: s.Install.ClusterName, Lease: leaseRef(s.Install.Namespace)}
	}

	out := OutcomeOf(running)
	if was.ClusterName != s.Install.ClusterName {
		out.ClusterName = s.Install.ClusterName
	}
	if was.Settings.Version != s.Settings.Version {
		out.Settings.Version = s.Settings.Version
	}
	maps.DeleteFunc(out.Settings.Flags, func(name, _ string) bool { return differ(was.Settings.Flags, s.Settings.Flags, name) })
	for name, value := range s.Settings.Flags {
		if differ(was.Settings.Flags, s.Settings.Flags, name) {
			out.Settings.Flags[name] = value
		}
	}
	return out
}

func (s situation) classesAfter() (map[string]risk.Class, map[string]risk.Params) {
	after := s.present().Settings
	var was risk.Settings
	if rendered := s.lastRendered(); rendered != nil {
		was = rendered.Settings
	}
	if !s.passed(manifest.PhaseParams) {
		expect(after.Params, was.Params, s.Settings.Params)
	}
	if !s.passed(manifest.PhaseSetup) {
		expect(after.Classes, was.Classes, s.Settings.Classes)
	}

	var classes []networkingv1.IngressClass
	var params []risk.IngressClassParams
	for _, step := range s.Steps {
		if step.Class != nil {
			classes = append(classes, *step.Class)
		}
		if step.Params != nil {
			params = append(params, *step.Params)
		}
	}
	written := risk.New("", nil, classes, params)
	maps.Copy(after.Classes, written.Classes)
	maps.Copy(after.Params, written.Params)

	// A run that was told to pass over the preflight gate may never come to the gate that prunes.
	surePrune := s.lastRendered() == nil || s.passed(manifest.PhaseWebhooks)
	for _, ref := range s.willPrune(s.begun()) {
		switch {
		case ref.Kind == manifest.KindIngressClass && (surePrune || differ(was.Classes, s.Settings.Classes, ref.Name)):
			delete(after.Classes, ref.Name)
		case ref.Kind == manifest.KindIngressClassParams && (surePrune || differ(was.Params, s.Settings.Params, ref.Name)):
			delete(after.Params, ref.Name)
		}
	}
	return after.Classes, after.Params
}

// expect puts among the live objects those that the inputs have changed, and those that are missing.
func expect[T any](live, was, now map[string]T) {
	for name, item := range now {
		if _, exists := live[name]; !exists || differ(was, now, name) {
			live[name] = item
		}
	}
}

// differ reports whether two maps have another value under a name, or only one has any.
func differ[T any](a, b map[string]T, name string) bool {
	inA, hasA := a[name]
	inB, hasB := b[name]
	return hasA != hasB || !reflect.DeepEqual(inA, inB)
}
