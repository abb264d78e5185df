package lbc

// The channels in which the Gateway API's CRDs are published.
const StandardChannel, ExperimentalChannel = "standard", "experimental"

// SinceGateways is the first release whose Gateway support is usable.
const SinceGateways = "2.14.0"

// GatewayNeeds is what the controller, from one release on, needs of the Gateway API.
type GatewayNeeds struct {
	since string
	// BuiltAgainst and Oldest are releases of the Gateway API.
	BuiltAgainst, Oldest, Channel string
	// The versions at which it reads ReferenceGrants, TLSRoutes, TCPRoutes and UDPRoutes, and its own configurations.
	Grants, TLS, TCPAndUDP, Configurations string
}

// gatewayNeeds is newest first. It is read from go.mod, pkg/gateway/crddetect and the watches at each tag.
var gatewayNeeds = []GatewayNeeds{
	{"3.6.0", "1.6.0", "1.6.0", StandardChannel, "v1", "v1", "v1", "v1"},
	{"3.5.0", "1.6.0", "1.6.0", StandardChannel, "v1beta1", "v1", "v1", "v1"},
	{"3.2.0", "1.5.0", "1.5.0", ExperimentalChannel, "v1beta1", "v1", "v1alpha2", "v1beta1"},
	{SinceGateways, "1.3.0", "1.2.0", ExperimentalChannel, "v1beta1", "v1alpha2", "v1alpha2", "v1beta1"},
}

// GatewayNeedsOf returns false for a controller that is too old for Gateways.
func GatewayNeedsOf(v Version) (GatewayNeeds, bool) {
	for _, needs := range gatewayNeeds {
		if !v.Before(needs.since) {
			return needs, true
		}
	}
	return GatewayNeeds{}, false
}

// ServedKind is a kind that the cluster must serve at one version.
type ServedKind struct{ Group, Version, Kind string }

// ALBKinds are the kinds without which the controller switches its Gateways for ALBs off.
func (n GatewayNeeds) ALBKinds() []ServedKind {
	return append(n.sharedKinds(),
		ServedKind{GatewayGroup, "v1", "GRPCRoute"},
		ServedKind{GatewayGroup, "v1", "HTTPRoute"},
	)
}

// NLBKinds are the same for NLBs.
func (n GatewayNeeds) NLBKinds() []ServedKind {
	return append(n.sharedKinds(),
		ServedKind{GatewayGroup, n.TLS, "TLSRoute"},
		ServedKind{GatewayGroup, n.TCPAndUDP, "TCPRoute"},
		ServedKind{GatewayGroup, n.TCPAndUDP, "UDPRoute"},
	)
}

func (n GatewayNeeds) sharedKinds() []ServedKind {
	return []ServedKind{
		{GatewayGroup, "v1", "Gateway"},
		{GatewayGroup, "v1", "GatewayClass"},
		{GatewayGroup, n.Grants, "ReferenceGrant"},
		{GatewayAWSGroup, n.Configurations, "ListenerRuleConfiguration"},
		{GatewayAWSGroup, n.Configurations, "LoadBalancerConfiguration"},
		{GatewayAWSGroup, n.Configurations, "TargetGroupConfiguration"},
	}
}
