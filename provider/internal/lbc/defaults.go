package lbc

import (
	"cmp"
	"strings"
)

// The ports that the controller listens on unless told otherwise. No chart value changes HealthPort.
const WebhookPort, MetricsPort, HealthPort = "9443", "8080", "61779"

// FlagDefaults has the defaults of the flags that decide a load balancer's fate.
var FlagDefaults = map[string]string{
	FlagDefaultScheme:     Internal,
	FlagDefaultTargetType: "instance",
	FlagIngressClass:      DefaultIngressClass,
	FlagLoadBalancerClass: DefaultLoadBalancerClass,
	FlagWatchNamespace:    "",
	FlagRegion:            "",
	FlagVPC:               "",
}

// GateDefaults has the releases in which each feature gate that decides a load balancer's fate is
// on by default. Nil means that it never is.
var GateDefaults = map[string]*Span{
	GateServiceController: {},
	GateLoadBalancersOnly: nil,
	GateALBGateways:       {Since: "3.2.0"},
	GateNLBGateways:       {Since: "3.2.0"},
	GateAccelerators:      nil,
	GateNLBHealthChecks:   {},
	GateTCPUDPListeners:   nil,
	// The controller reads ListenerSets from 3.2.0, although the gate came two releases later.
	GateListenerSets: {Since: "3.2.0"},
}

// OnByDefault reports whether a controller has one of GateDefaults on when no flag sets it.
func OnByDefault(gate string, v Version) bool {
	releases := GateDefaults[gate]
	return releases != nil && releases.Covers(v)
}

// MetricsPortOf returns the port at which pods with these flags serve their metrics.
func MetricsPortOf(flags map[string]string) string {
	address := flags["metrics-bind-addr"]
	return cmp.Or(address[strings.LastIndex(address, ":")+1:], MetricsPort)
}
