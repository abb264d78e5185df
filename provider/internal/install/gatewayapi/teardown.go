package gatewayapi

import (
	"slices"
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
