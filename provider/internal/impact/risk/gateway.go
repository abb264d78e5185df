package risk

import (
	"cmp"
	"slices"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
)

func (c *Change) planGateway(o *object, s stage) plan {
	// A Gateway's finalizer is also the name of its controller.
	controller := lbc.NLBGatewayController
	if slices.Contains(o.Finalizers, lbc.ALBGatewayController) {
		controller = lbc.ALBGatewayController
	}
	p := s.planScope(lbc.Request{Kind: kindGateway, Namespace: o.Namespace, Class: controller})

	// The LoadBalancerConfiguration of the class comes last, and wins unless it prefers the Gateway's.
	class := cmp.Or(c.objects[key{kindGatewayClass, "", o.Spec.GatewayClassName}], &object{})
	var targetConfigs []*object
	for _, ref := range []Named{{o.Spec.Infrastructure.ParametersRef.Name, o.Namespace}, class.Spec.ParametersRef} {
		config := c.objects[key{kindBalancerConfig, ref.Namespace, ref.Name}]
		switch {
		case ref.Name == "":
			continue
		case config == nil || !s.Watches(ref.Namespace):
			return plan{unmanaged: cmp.Or(p.unmanaged, "its LoadBalancerConfiguration "+ref.Name+" is not in a namespace that the controller watches")}
		case p.scheme == "" || config.Spec.MergingMode != "prefer-gateway":
			p.scheme = cmp.Or(config.Spec.Scheme, p.scheme)
		}
		targetConfigs = append(targetConfigs, c.objects[key{kindTargetConfig, ref.Namespace, config.Spec.DefaultTargetGroupConfiguration.Name}])
	}
	p.scheme = cmp.Or(p.scheme, s.Config[lbc.FlagDefaultScheme])

	// The target groups are read from the Gateway's bindings, which saves following its routes.
	for _, target := range c.boundTargets(o) {
		if c.followsDefault(target, append(targetConfigs, c.targetConfigs[target.service])) {
			p.targets = append(p.targets, targetGroup{target.service, s.Config[lbc.FlagDefaultTargetType]})
		}
	}
	return p
}

// followsDefault reports whether a Gateway's target group may take its type from the controller's
// settings, and not from one of these TargetGroupConfigurations. Those that do not exist are nil.
func (c *Change) followsDefault(target targetGroup, configs []*object) bool {
	// A binding does not name its route. So a type that some route sets is taken to come from that
	// route, unless the running pods have the same type as their default.
	isOldDefault := c.pods == Serving && target.targetType == c.first.Config[lbc.FlagDefaultTargetType]
	for _, config := range configs {
		if config == nil {
			continue
		}
		if config.Spec.DefaultConfiguration.TargetType != "" {
			return false
		}
		for _, route := range config.Spec.RouteConfigurations {
			if route.TargetGroupProps.TargetType == target.targetType && !isOldDefault {
				return false
			}
		}
	}
	return true
}

func (c *Change) gatewayOf(set *object) *object {
	return c.objects[key{kindGateway, cmp.Or(set.Spec.ParentRef.Namespace, set.Namespace), set.Spec.ParentRef.Name}]
}

// planListenerSet deletes a ListenerSet's listeners if the controller stops reading the ListenerSet
// while it still manages the Gateway.
func (c *Change) planListenerSet(o *object, s stage) plan {
	request, gateway := lbc.Request{Kind: kindListenerSet, Namespace: o.Namespace}, c.gatewayOf(o)
	reason, _ := s.Skips(request)
	// The controller does not update the status of a ListenerSet that it skips, so that still says Accepted.
	skippedBefore, _ := c.first.Skips(request)
	if reason == "" || skippedBefore != "" || c.planFor(gateway, s, nil).unmanaged != "" {
		return plan{}
	}
	return plan{deleted: reason + ", so its listeners are removed from the load balancer of Gateway " + gateway.id()}
}
