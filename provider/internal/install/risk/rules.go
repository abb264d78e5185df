package risk

import (
	"github.com/Masterminds/semver/v3"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
)

// The settings that decide a load balancer's fate: flags, feature gates, and two behaviours that
// only the controller's version switches.
const (
	defaultScheme     = "default-load-balancer-scheme"
	defaultTargetType = "default-target-type"
	ingressClass      = "ingress-class"
	loadBalancerClass = "load-balancer-class"
	watchNamespace    = "watch-namespace"

	serviceController = "EnableServiceController"
	loadBalancersOnly = "ServiceTypeLoadBalancerOnly"
	ipTargets         = "EnableIPTargetType"
	nlbSecurityGroups = "NLBSecurityGroup"
	albGateways       = "ALBGatewayAPI"
	nlbGateways       = "NLBGatewayAPI"
	accelerators      = "GlobalAcceleratorController"

	readsDefaultClass     = "reads-default-class"
	readsParamsTargetType = "reads-params-target-type"
)

const gatesValue = "values.controllerConfig.featureGates."

// rule is one setting, and the objects whose fate it can decide.
type rule struct {
	setting string
	// label is the name that the user knows it by.
	label string
	// fallback is the controller's default. Before the version since, it was "false".
	fallback, since string
	reaches         reach
}

var rules = []rule{
	{defaultScheme, "values.defaultLoadBalancerScheme", "internal", "", ingresses | gateways},
	{defaultTargetType, "values.defaultTargetType", instance, "", ingresses | services | gateways},
	{ingressClass, "values.ingressClass", "alb", "", ingresses},
	{loadBalancerClass, "values.loadBalancerClass", lbc.DefaultLoadBalancerClass, "", services},
	{watchNamespace, "values.watchNamespace", "", "", ingresses | services | gateways | bindings | globalAccelerators},

	{serviceController, gatesValue + serviceController, "true", "", services},
	{loadBalancersOnly, gatesValue + loadBalancersOnly, "false", "", services},
	{ipTargets, gatesValue + ipTargets, "true", "", ingresses | services},
	{nlbSecurityGroups, gatesValue + nlbSecurityGroups, "true", "2.6.0", services},
	{albGateways, gatesValue + albGateways, "true", "3.2.0", gateways},
	{nlbGateways, gatesValue + nlbGateways, "true", "3.2.0", gateways},
	{accelerators, gatesValue + accelerators, "false", "", globalAccelerators},

	{readsDefaultClass, "the controller reads the default IngressClass", "true", "2.5.0", ingresses},
	{readsParamsTargetType, "the controller reads targetType in IngressClassParams", "true", "2.13.0", ingresses},
}

// in returns the value that a controller with these settings uses.
func (r rule) in(s Settings) string {
	if value, ok := s.Flags[r.setting]; ok {
		return value
	}
	if version, err := semver.NewVersion(s.Version); err == nil && r.since != "" && version.LessThan(semver.MustParse(r.since)) {
		return "false"
	}
	return r.fallback
}
