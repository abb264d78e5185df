package gatewayapi

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// deletionOrder follows from the finalizers. A Gateway is released only while its class and its
// configurations are whole, and each of those only when nothing above it refers to it.
var deletionOrder = [][]string{
	{"Gateway"},
	{"GatewayClass", "HTTPRoute", "GRPCRoute", "TCPRoute"},
	{"LoadBalancerConfiguration", "ListenerRuleConfiguration"},
	{"TargetGroupConfiguration"},
}

// DeletionStep returns when to delete a kind: only once all objects of earlier steps are gone.
// Kinds that have nothing to do with Gateways are in step 0.
func DeletionStep(kind string) int {
	return max(0, slices.IndexFunc(deletionOrder, func(kinds []string) bool { return slices.Contains(kinds, kind) }))
}

// RouteKinds are the routes that can keep a configuration's finalizer in place. They have none of their own.
func RouteKinds(controller string) []metav1.TypeMeta {
	n, _ := gatewayNeeds(controller)
	return []metav1.TypeMeta{
		{APIVersion: group + "/v1", Kind: "HTTPRoute"},
		{APIVersion: group + "/v1", Kind: "GRPCRoute"},
		{APIVersion: group + "/" + cmp.Or(n.TCPAndUDP, "v1alpha2"), Kind: "TCPRoute"},
	}
}

type reference struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

// Route is any of RouteKinds. A live one decodes into it.
type Route struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Rules []struct {
			Filters []struct {
				ExtensionRef reference `json:"extensionRef"`
			} `json:"filters"`
			BackendRefs []reference `json:"backendRefs"`
		} `json:"rules"`
	} `json:"spec"`
}

// Configuration is any object of gateway.k8s.aws. A live one decodes into it.
type Configuration struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		TargetReference reference `json:"targetReference"`
	} `json:"spec"`
}

// Holds reports whether the controller keeps the configuration's finalizer for as long as the route
// exists, even with no Gateway left.
func (r Route) Holds(c Configuration) bool {
	for _, rule := range r.Spec.Rules {
		for _, filter := range rule.Filters {
			if ref := filter.ExtensionRef; c.Kind == "ListenerRuleConfiguration" && ref.Kind == c.Kind && ref.Name == c.Name && r.Namespace == c.Namespace {
				return true
			}
		}
		for _, ref := range rule.BackendRefs {
			target := c.Spec.TargetReference
			if r.Kind == "TCPRoute" && ref.Kind == "Gateway" && target.Kind == "Gateway" && ref.Name == target.Name && cmp.Or(ref.Namespace, r.Namespace) == c.Namespace {
				return true
			}
		}
	}
	return false
}
