package risk

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
)

// Controller applies the same rules to the edit of one object, under settings that stay as they are.
type Controller struct {
	Settings    Settings
	ClusterName string
	// Namespaces are needed only if SelectsNamespaces.
	Namespaces []*corev1.Namespace
}

// SelectsNamespaces reports whether a class goes by the labels of namespaces.
func (k Controller) SelectsNamespaces() bool {
	return stageOf(k.Settings, k.Settings).selectsNamespaces()
}

func (k Controller) change() (*Change, stage) {
	c := Compare(k.Settings, Idle, k.Settings, k.ClusterName)
	for _, namespace := range k.Namespaces {
		c.Namespace(namespace)
	}
	return c, c.stages[0]
}

// planOf returns the plan for the first of some Ingresses, and that Ingress as the owner of its load balancer.
func (k Controller) planOf(all ...*networkingv1.Ingress) (*Change, plan, subject) {
	c, s := k.change()
	for _, o := range all {
		c.Ingress(o)
	}
	return c, c.planIngresses(s)[0], c.ingresses[0].subject()
}

// Group returns the group of an Ingress that is not being deleted: its name, or namespace/name if it
// names none. unserved says why the controller passes over the Ingress.
func (k Controller) Group(o *networkingv1.Ingress) (group, unserved string) {
	_, p, _ := k.planOf(o)
	if p.stuck == notWatched {
		return "", notWatched
	}
	// An Ingress whose class is invalid is in no group, and the controller says so itself.
	return cmp.Or(p.group, keyOf(o.ObjectMeta).String()), p.dropped
}

// IngressReplaced says why an edit gives an Ingress another load balancer, or returns "". others are
// the cluster's other Ingresses, which matter only in a named group.
func (k Controller) IngressReplaced(before, after *networkingv1.Ingress, others []*networkingv1.Ingress) string {
	c, old, owner := k.planOf(slices.Concat([]*networkingv1.Ingress{before}, others)...)
	_, next, _ := k.planOf(slices.Concat([]*networkingv1.Ingress{after}, others)...)
	return c.replaced(owner, old, next)
}

// ServiceUnserved says why the controller makes no load balancer for a Service, or returns "".
func (k Controller) ServiceUnserved(o *corev1.Service) string {
	_, s := k.change()
	kind, targetType := o.Annotations[lbc.AnnotationNLBType], o.Annotations[lbc.AnnotationNLBTargetType]
	asksByAnnotation := kind == "nlb-ip" || kind == "external" && slices.Contains(lbc.TargetTypes, targetType)
	switch {
	case !s.watches(o.Namespace):
		return notWatched
	case !s.on(serviceController):
		return "the Service controller is switched off"
	case o.Spec.Type != corev1.ServiceTypeLoadBalancer:
		return "its type is not LoadBalancer, so it has no address"
	case o.Spec.LoadBalancerClass == nil && !asksByAnnotation:
		return "it has no loadBalancerClass, and its annotations do not ask for this controller"
	}
	return s.disowns(o)
}

// ServiceReplaced says why an edit takes a Service's load balancer, or returns "".
func (k Controller) ServiceReplaced(before, after *corev1.Service) string {
	c, s := k.change()
	old, next := c.planService(s, before), c.planService(s, after)
	old.scheme = cmp.Or(old.scheme, s.settings[defaultScheme])
	next.dropped = k.ServiceUnserved(after)
	return c.replaced(serviceSubject(before), old, next)
}

// GatewayUnserved says why the controller passes over a Gateway whose class names a controller, or returns "".
func (k Controller) GatewayUnserved(namespace, controllerName string) string {
	_, s := k.change()
	switch gate := gatewayGates[controllerName]; {
	case gate == "":
		return "its GatewayClass is that of " + controllerName
	case !s.watches(namespace):
		return notWatched
	case !s.on(gate):
		return gate + " is switched off"
	}
	return ""
}

// replaced goes by what the load balancer is, since the controller may have refused the last edit.
func (c *Change) replaced(owner subject, old, next plan) string {
	if owner.host == "" || next.stuck != "" {
		return ""
	}
	return c.actual(owner, old).replacedBy(next)
}
