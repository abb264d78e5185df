package gatewayapi

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// The controller puts its finalizer on every configuration, whoever uses it. So only the references
// between the objects show whose a configuration is.

// AttachedKinds are the kinds that attach to a Gateway. They have no finalizer of the controller's.
var AttachedKinds = []string{"ListenerSet", "HTTPRoute", "GRPCRoute", "TLSRoute", "TCPRoute", "UDPRoute"}

type reference struct{ Kind, Namespace, Name string }

// Object is a GatewayClass, a Gateway, one of AttachedKinds or a configuration. A live one decodes into it.
type Object struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		ControllerName string
		// The first is a class's, and the second a Gateway's.
		ParametersRef  reference
		Infrastructure struct{ ParametersRef reference }
		// The first is a ListenerSet's, and the others a route's.
		ParentRef  reference
		ParentRefs []reference
		Rules      []struct {
			Filters     []struct{ ExtensionRef reference }
			BackendRefs []reference
		}
		// These are a LoadBalancerConfiguration's and a TargetGroupConfiguration's.
		DefaultTargetGroupConfiguration, TargetReference reference
	}
}

func (o *Object) reference() reference { return reference{o.Kind, o.Namespace, o.Name} }

// resolve fills in what one of the object's references leaves out.
func (o *Object) resolve(ref reference, defaultKind string) reference {
	return reference{cmp.Or(ref.Kind, defaultKind), cmp.Or(ref.Namespace, o.Namespace), ref.Name}
}

// backend is like resolve for a route's backend. A Gateway in that place is only a target, and the route does not use what it uses.
func (o *Object) backend(ref reference) reference {
	ref = o.resolve(ref, manifest.KindService)
	ref.Kind = "backend " + ref.Kind
	return ref
}

// uses lists what the object names and makes use of.
func (o *Object) uses() []reference {
	used := []reference{
		o.resolve(o.Spec.ParametersRef, ""),
		o.resolve(o.Spec.Infrastructure.ParametersRef, ""),
		o.resolve(o.Spec.DefaultTargetGroupConfiguration, "TargetGroupConfiguration"),
	}
	for _, rule := range o.Spec.Rules {
		for _, filter := range rule.Filters {
			used = append(used, o.resolve(filter.ExtensionRef, ""))
		}
		for _, ref := range rule.BackendRefs {
			used = append(used, o.backend(ref))
		}
	}
	return used
}

// usedBy lists what the object attaches itself to.
func (o *Object) usedBy() []reference {
	users := []reference{o.resolve(o.Spec.ParentRef, "Gateway"), o.backend(o.Spec.TargetReference)}
	for _, parent := range o.Spec.ParentRefs {
		users = append(users, o.resolve(parent, "Gateway"))
	}
	return users
}

// UsedOnlyBy returns the objects that are ours, and those that they use, directly or not. It leaves
// out each that another class, Gateway or route uses too.
func UsedOnlyBy(objects []*Object, isOurs func(*Object) bool) []*Object {
	links := map[reference][]reference{}
	for _, o := range objects {
		links[o.reference()] = append(links[o.reference()], o.uses()...)
		for _, user := range o.usedBy() {
			links[user] = append(links[user], o.reference())
		}
	}
	reachedFrom := func(isRoot func(*Object) bool) map[reference]bool {
		reached := map[reference]bool{}
		var visit func(reference)
		visit = func(ref reference) {
			if ref.Name == "" || reached[ref] {
				return
			}
			reached[ref] = true
			for _, next := range links[ref] {
				visit(next)
			}
		}
		for _, o := range objects {
			if isRoot(o) {
				visit(o.reference())
			}
		}
		return reached
	}
	ours := reachedFrom(isOurs)
	theirs := reachedFrom(func(o *Object) bool { return !ours[o.reference()] && !IsConfiguration(o.Kind) })
	return slices.DeleteFunc(slices.Clone(objects), func(o *Object) bool { return !ours[o.reference()] || theirs[o.reference()] })
}

// IsConfiguration reports whether a kind is one of those with which the controller extends the Gateway API.
func IsConfiguration(kind string) bool {
	return kind == "LoadBalancerConfiguration" || kind == "TargetGroupConfiguration" || kind == "ListenerRuleConfiguration"
}

// Holds reports whether the controller keeps a configuration's finalizer for as long as this route
// exists, even with no Gateway left.
func (o *Object) Holds(c *Object) bool {
	switch {
	case c.Kind == "ListenerRuleConfiguration":
		return slices.Contains(o.uses(), c.reference())
	case o.Kind == "TCPRoute" && c.Spec.TargetReference.Kind == "Gateway":
		return slices.Contains(o.uses(), c.backend(c.Spec.TargetReference))
	}
	return false
}
