package gatewayapi

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// The controller puts its finalizer on every configuration, even on one that only another controller's Gateways use.
// So the only way to tell who uses a configuration is to follow the references between the objects.

// AttachedKinds are the kinds that attach to a Gateway. The controller puts no finalizer on them.
var AttachedKinds = []string{"ListenerSet", "HTTPRoute", "GRPCRoute", "TLSRoute", "TCPRoute", "UDPRoute"}

type reference struct{ Kind, Namespace, Name string }

// Object has the references of a GatewayClass, a Gateway, a configuration or one of AttachedKinds. A live object can
// be decoded into it.
type Object struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		ControllerName string
		// A GatewayClass has ParametersRef, and a Gateway has Infrastructure.
		ParametersRef  reference
		Infrastructure struct{ ParametersRef reference }
		// A ListenerSet has ParentRef, and a route has ParentRefs and Rules.
		ParentRef  reference
		ParentRefs []reference
		Rules      []struct {
			Filters     []struct{ ExtensionRef reference }
			BackendRefs []reference
		}
		// A LoadBalancerConfiguration has the first of these, and a TargetGroupConfiguration the second.
		DefaultTargetGroupConfiguration, TargetReference reference
	}
}

func (o *Object) reference() reference { return reference{o.Kind, o.Namespace, o.Name} }

// resolve fills in the kind and the namespace that one of the object's references leaves out.
func (o *Object) resolve(ref reference, defaultKind string) reference {
	return reference{cmp.Or(ref.Kind, defaultKind), cmp.Or(ref.Namespace, o.Namespace), ref.Name}
}

// backend is resolve for a route's backend. It prefixes the kind, so that a Gateway which is only a route's backend
// is not confused with the Gateway itself: the route does not use that Gateway's configurations.
func (o *Object) backend(ref reference) reference {
	ref = o.resolve(ref, manifest.KindService)
	ref.Kind = "backend " + ref.Kind
	return ref
}

// uses lists the configurations and backends that the object refers to.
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

// usedBy lists the parents and targets that the object attaches itself to.
func (o *Object) usedBy() []reference {
	users := []reference{o.resolve(o.Spec.ParentRef, "Gateway"), o.backend(o.Spec.TargetReference)}
	for _, parent := range o.Spec.ParentRefs {
		users = append(users, o.resolve(parent, "Gateway"))
	}
	return users
}

// UsedOnlyBy returns the objects that are ours, and the objects that they use, directly or indirectly. It leaves out
// any object that someone else's class, Gateway or route uses too.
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

// IsConfiguration reports whether a kind is one of the three that the controller adds to the Gateway API.
func IsConfiguration(kind string) bool {
	return kind == "LoadBalancerConfiguration" || kind == "TargetGroupConfiguration" || kind == "ListenerRuleConfiguration"
}

// Holds reports whether the route o makes the controller keep its finalizer on the configuration c, even when no
// Gateway is left.
func (o *Object) Holds(c *Object) bool {
	switch {
	case c.Kind == "ListenerRuleConfiguration":
		return slices.Contains(o.uses(), c.reference())
	case o.Kind == "TCPRoute" && c.Spec.TargetReference.Kind == "Gateway":
		return slices.Contains(o.uses(), c.backend(c.Spec.TargetReference))
	}
	return false
}

// deletionOrder follows from the controller's finalizers. It releases a Gateway only while the Gateway's class and
// configurations still exist, and it releases each of those only when no kind of an earlier step refers to it.
var deletionOrder = [][]string{
	{"Gateway"},
	{"GatewayClass", "HTTPRoute", "GRPCRoute", "TCPRoute"},
	{"LoadBalancerConfiguration", "ListenerRuleConfiguration"},
	{"TargetGroupConfiguration"},
}

// DeletionStep returns the step in which objects of a kind are deleted. A step starts when all objects of the earlier
// steps are gone. Kinds that have nothing to do with Gateways are in step 0.
func DeletionStep(kind string) int {
	return max(0, slices.IndexFunc(deletionOrder, func(kinds []string) bool { return slices.Contains(kinds, kind) }))
}
