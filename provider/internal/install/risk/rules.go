package risk

import (
	"strconv"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
)

// The settings that decide a load balancer's fate: flags, feature gates, and two behaviours that
// only the controller's version switches.
const (
	defaultScheme         = lbc.FlagDefaultScheme
	defaultTargetType     = lbc.FlagDefaultTargetType
	ingressClass          = lbc.FlagIngressClass
	loadBalancerClass     = lbc.FlagLoadBalancerClass
	watchNamespace        = lbc.FlagWatchNamespace
	region                = lbc.FlagRegion
	vpc                   = lbc.FlagVPC
	externalTags          = lbc.FlagExternalTags
	toleratesNoAction     = lbc.FlagTolerateNoAction
	toleratesNoService    = lbc.FlagTolerateNoService
	backendSecurityGroups = lbc.FlagBackendSecurityGroups

	serviceController = lbc.GateServiceController
	loadBalancersOnly = lbc.GateLoadBalancersOnly
	ipTargets         = lbc.GateIPTargets
	nlbSecurityGroups = lbc.GateNLBSecurityGroups
	albGateways       = lbc.GateALBGateways
	nlbGateways       = lbc.GateNLBGateways
	accelerators      = lbc.GateAccelerators
	certificates      = lbc.GateCertificates
	listenerSets      = lbc.GateListenerSets
	nlbHealthChecks   = lbc.GateNLBHealthChecks
	tcpUDPListeners   = lbc.GateTCPUDPListeners
	weightedTargets   = lbc.GateWeightedTargets

	readsDefaultClass     = "reads-default-class"
	readsParamsTargetType = "reads-params-target-type"
)

// rule is one setting, and the objects whose fate it can decide.
type rule struct {
	setting string
	// label is the name that the user knows it by.
	label string
	// fallback returns a controller's default.
	fallback func(lbc.Version) string
	reaches  reach
}

var rules = []rule{
	flagRule(defaultScheme, ingresses|gateways),
	flagRule(defaultTargetType, balancers),
	flagRule(ingressClass, ingresses),
	flagRule(loadBalancerClass, services),
	flagRule(watchNamespace, balancers|bindings|globalAccelerators),
	flagRule(region, balancers).labelled("region"),
	flagRule(vpc, balancers).labelled("vpcId"),
	flagRule(externalTags, balancers|globalAccelerators),
	flagRule(backendSecurityGroups, balancers),
	flagRule(toleratesNoAction, ingresses),
	flagRule(toleratesNoService, ingresses),

	gateRule(serviceController, services),
	gateRule(loadBalancersOnly, services),
	gateRule(ipTargets, ingresses|services),
	gateRule(nlbSecurityGroups, services),
	gateRule(albGateways, gateways),
	gateRule(nlbGateways, gateways),
	gateRule(accelerators, globalAccelerators),
	gateRule(certificates, ingresses),
	gateRule(listenerSets, gateways),
	gateRule(nlbHealthChecks, services),
	gateRule(tcpUDPListeners, services),
	gateRule(weightedTargets, balancers),

	{readsDefaultClass, "the controller reads the default IngressClass", onSince(lbc.SinceDefaultClass), ingresses},
	{readsParamsTargetType, "the controller reads targetType in IngressClassParams", onSince(lbc.SinceParamsTargetType), ingresses},
}

func flagRule(name string, reaches reach) rule {
	flag, _ := lbc.FlagNamed(name)
	fallback := func(lbc.Version) string { return lbc.FlagDefaults[name] }
	return rule{name, "values." + flag.Value, fallback, reaches}
}

func gateRule(name string, reaches reach) rule {
	flag, _ := lbc.FlagNamed(lbc.FlagFeatureGates)
	fallback := func(v lbc.Version) string { return strconv.FormatBool(lbc.OnByDefault(name, v)) }
	return rule{name, "values." + flag.Value + "." + name, fallback, reaches}
}

// labelled is for a flag that an input of the component sets.
func (r rule) labelled(input string) rule {
	r.label = input
	return r
}

func onSince(release string) func(lbc.Version) string {
	return func(v lbc.Version) string { return strconv.FormatBool(!v.Before(release)) }
}

// in returns the value that a controller with these settings uses.
func (r rule) in(s Settings) string {
	if value, ok := s.Flags[r.setting]; ok {
		return value
	}
	return r.fallback(lbc.ParseVersion(s.Version))
}
