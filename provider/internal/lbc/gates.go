package lbc

import (
	"strconv"
	"strings"
)

// The feature gates that the plugin acts on.
const (
	GateALBGateways       = "ALBGatewayAPI"
	GateNLBGateways       = "NLBGatewayAPI"
	GateAccelerators      = "GlobalAcceleratorController"
	GateOldAccelerators   = "AGAController"
	GateCertificates      = "EnableCertificateManagement"
	GateListenerSets      = "GatewayListenerSet"
	GateLoadBalancersOnly = "ServiceTypeLoadBalancerOnly"
	GateNLBHealthChecks   = "NLBHealthCheckAdvancedConfig"
	GateRuleTagging       = "ListenerRulesTagging"
	GateServiceController = "EnableServiceController"
	GateTaggingAPI        = "EnableRGTAPI"
	GateTCPUDPListeners   = "EnableTCPUDPListener"
)

// FeatureGates has the releases that know each gate. The others crash on it.
var FeatureGates = map[string]Span{
	GateOldAccelerators:             {Since: "2.14.1", Until: "2.17.0"},
	GateALBGateways:                 {Since: "2.13.0"},
	"ALBSingleSubnet":               {},
	"ALBTargetControlAgent":         {Since: "2.16.0"},
	GateCertificates:                {Since: "3.3.0"},
	"EnableDefaultTagsLowPriority":  {Since: "2.14.1"},
	"EnableIPTargetType":            {},
	GateTaggingAPI:                  {},
	GateServiceController:           {},
	GateTCPUDPListeners:             {Since: "2.13.0"},
	"EndpointsFailOpen":             {},
	"EnhancedDefaultBehavior":       {Since: "2.14.0"},
	GateListenerSets:                {Since: "3.2.2"},
	GateAccelerators:                {Since: "2.17.0"},
	"IngressPlanAnnotation":         {Since: "3.4.0"},
	"LBCapacityReservation":         {Since: "2.11.0"},
	GateRuleTagging:                 {},
	GateNLBGateways:                 {Since: "2.13.0"},
	GateNLBHealthChecks:             {},
	"NLBSecurityGroup":              {},
	GateLoadBalancersOnly:           {},
	"SubnetDiscoveryByReachability": {Since: "2.13.0"},
	"SubnetsClusterTagCheck":        {},
	"WeightedTargetGroups":          {},
}

// ParseGates reads the value of --feature-gates. It returns the gates that are well formed, and
// whether all of them are.
func ParseGates(value string) (gates map[string]bool, wellFormed bool) {
	gates, wellFormed = map[string]bool{}, true
	for pair := range strings.FieldsFuncSeq(value, func(r rune) bool { return r == ',' }) {
		name, state, _ := strings.Cut(pair, "=")
		on, err := strconv.ParseBool(strings.TrimSpace(state))
		if err != nil {
			wellFormed = false
			continue
		}
		gates[strings.TrimSpace(name)] = on
	}
	return gates, wellFormed
}
