package risk

import (
	"maps"
	"strconv"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
)

// These two behaviours depend only on the controller's version. A stage holds them like feature gates.
const readsDefaultClass, readsParamsTargetType = "reads-default-class", "reads-params-target-type"

// kindSet is a set of the kinds whose objects can lose something.
type kindSet uint8

const (
	ingresses kindSet = 1 << iota
	services
	gateways
	bindings
	accelerators

	// balancers are the kinds that have a load balancer.
	balancers = ingresses | services | gateways
)

const featureGate = "featureGates."

// rules has each setting that can cause a loss, the name that the user knows it by, and the kinds that it affects.
// A setting that has a typed input goes by that input's name, which is also its key among the values.
var rules = []struct {
	setting, label string
	affects        kindSet
}{
	{lbc.FlagDefaultScheme, "defaultLoadBalancerScheme", ingresses | gateways},
	{lbc.FlagDefaultTargetType, "defaultTargetType", balancers},
	{lbc.FlagIngressClass, "ingressClass", ingresses},
	{lbc.FlagLoadBalancerClass, "values.loadBalancerClass", services},
	{lbc.FlagWatchNamespace, "values.watchNamespace", balancers | bindings | accelerators},
	{lbc.FlagRegion, "region", balancers},
	{lbc.FlagVPC, "vpcId", balancers},

	{lbc.GateServiceController, featureGate + lbc.GateServiceController, services},
	{lbc.GateLoadBalancersOnly, featureGate + lbc.GateLoadBalancersOnly, services},
	{lbc.GateNLBHealthChecks, featureGate + lbc.GateNLBHealthChecks, services},
	{lbc.GateTCPUDPListeners, featureGate + lbc.GateTCPUDPListeners, services},
	{lbc.GateALBGateways, featureGate + lbc.GateALBGateways, gateways},
	{lbc.GateNLBGateways, featureGate + lbc.GateNLBGateways, gateways},
	{lbc.GateListenerSets, featureGate + lbc.GateListenerSets, gateways},
	{lbc.GateAccelerators, featureGate + lbc.GateAccelerators, accelerators},

	{readsDefaultClass, "the controller reads the default IngressClass", ingresses},
	{readsParamsTargetType, "the controller reads targetType in IngressClassParams", ingresses},
}

// stage is what the controller's pods see at one moment of an update.
type stage struct {
	lbc.Config
	classes map[string]resolvedClass
}

// resolvedClass is an IngressClass with its params in place of their name.
type resolvedClass struct {
	alb, isDefault, paramsMissing bool
	params                        Params
}

// stagesOf returns the stages of an update in order. Classes and params are applied before the pods
// roll, and pruned afterwards. So a setting that moves from the params to a flag is missing for a
// while, which is long enough to lose a load balancer.
func stagesOf(before Settings, pods Pods, after Settings) []stage {
	stages := []stage{stageOf(before)}
	if pods == Serving {
		stages = append(stages, stageOf(before, before, after))
	}
	return append(stages, stageOf(after, before, after), stageOf(after))
}

// stageOf takes the flags and the version from pods. The classes and params are those of all the
// arguments, of which the last wins.
func stageOf(pods Settings, applied ...Settings) stage {
	version := lbc.ParseVersion(pods.Version)
	s := stage{lbc.NewConfig(pods.Flags, version), map[string]resolvedClass{}}
	s.Config[readsDefaultClass] = strconv.FormatBool(!version.Before(lbc.SinceDefaultClass))
	s.Config[readsParamsTargetType] = strconv.FormatBool(!version.Before(lbc.SinceParamsTargetType))

	classes, allParams := map[string]Class{}, map[string]Params{}
	for _, settings := range append([]Settings{pods}, applied...) {
		maps.Copy(classes, settings.Classes)
		maps.Copy(allParams, settings.Params)
	}
	for name, class := range classes {
		params, found := allParams[class.Params]
		params.Name = ""
		s.classes[name] = resolvedClass{class.ALB, class.Default, class.Params != "" && !found, params}
	}
	return s
}
