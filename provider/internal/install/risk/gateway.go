package risk

import (
	"cmp"
	"slices"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
)

// gatewayObjects is what is kept of the Gateways and of all that configures them.
type gatewayObjects struct {
	gateways map[key]gateway
	// classes has each GatewayClass's LoadBalancerConfiguration.
	classes map[string]key
	configs map[key]*LoadBalancerConfiguration
	// The target types that TargetGroupConfigurations set, by their own name and by their Service's.
	targetTypesOfConfig, targetTypesOfService map[key]targetTypes
	// weightedRoutes names, for a Gateway, a route with a rule that has several backends.
	weightedRoutes map[key]key
	listenerSets   []listenerSet
}

type gateway struct {
	subject
	class, gate string
	config      key
}

func newGatewayObjects() gatewayObjects {
	return gatewayObjects{
		gateways: map[key]gateway{}, classes: map[string]key{}, configs: map[key]*LoadBalancerConfiguration{},
		targetTypesOfConfig: map[key]targetTypes{}, targetTypesOfService: map[key]targetTypes{}, weightedRoutes: map[key]key{},
	}
}

// gatewayGates has the feature gate of each controller of Gateways, whose name is its finalizer too.
var gatewayGates = map[string]string{lbc.ALBGatewayController: albGateways, lbc.NLBGatewayController: nlbGateways}

// Gateway adds a Gateway.
func (c *Change) Gateway(o *Gateway) {
	for finalizer, gate := range gatewayGates {
		if !held(o.ObjectMeta, finalizer) || len(o.Status.Addresses) == 0 {
			continue
		}
		self, host := keyOf(o.ObjectMeta), o.Status.Addresses[0].Value
		stack := lbc.Stack{Kind: kindGateway.Kind, Namespace: o.Namespace, Name: o.Name}
		c.gatewayAPI.gateways[self] = gateway{
			subject: subject{kind: kindGateway, key: self, address: host, host: host, stack: stack, uid: string(o.UID)},
			class:   o.Spec.GatewayClassName, gate: gate, config: key{o.Namespace, o.Spec.Infrastructure.ParametersRef.Name},
		}
	}
}

func (c *Change) judgeGateways() (findings []Finding) {
	for _, g := range c.gatewayAPI.gateways {
		findings = append(findings, c.predict(g.subject, func(_ int, s stage) plan { return c.planGateway(s, g) })...)
	}
	return findings
}

func (c *Change) planGateway(s stage, g gateway) plan {
	all := c.gatewayAPI
	classConfig := all.classes[g.class]
	switch {
	case !s.watches(g.namespace):
		return plan{stuck: notWatched}
	case !s.on(g.gate):
		return plan{stuck: g.gate + " is switched off"}
	case classConfig.name != "" && !s.watches(classConfig.namespace):
		return plan{stuck: "its class's configuration is in a namespace that is not watched"}
	}
	config, complete := all.configOf(g)
	if !complete {
		return plan{stuck: "its configuration does not exist"}
	}

	groupsAreOff := config.noSecurityGroups && g.gate == nlbGateways
	hasOwnGroups := config.hasSecurityGroups && !groupsAreOff
	p := plan{
		scheme: cmp.Or(config.scheme, s.settings[defaultScheme]),
		stuck:  cmp.Or(s.securityGroupFault(hasOwnGroups, config.managesRules), s.tagFault(config.tags)),
	}
	if route, weighted := all.weightedRoutes[g.key]; weighted {
		p.fails = s.weightFault("its route " + route.String())
	}
	// The target groups are read from the Gateway's bindings, which saves following its routes.
	for _, group := range c.seen.targetGroups[g.stack] {
		if !c.followsDefault(g, config, group) {
			continue
		}
		targetType := s.settings[defaultTargetType]
		p.targets = append(p.targets, targetGroup{group.service, targetType})
		if service, exists := c.backends[group.service]; exists && targetType == instance {
			p.stuck = cmp.Or(p.stuck, s.targetFault(targetType, service.hasNodePorts))
		}
	}
	return p
}

// followsDefault reports whether a target group takes its type from the controller's settings.
func (c *Change) followsDefault(g gateway, config gatewayConfig, group targetGroup) bool {
	configured := append([]targetTypes{c.gatewayAPI.targetTypesOfService[group.service]}, config.targetTypes...)
	if slices.ContainsFunc(configured, func(t targetTypes) bool { return t.ofAll != "" }) {
		return false
	}
	// A binding does not name its route, so which route's configuration it has must be inferred.
	if old := c.stages[0]; c.pods == Serving && old.watches(g.namespace) && old.on(g.gate) {
		return group.targetType == old.settings[defaultTargetType]
	}
	return !slices.ContainsFunc(configured, func(t targetTypes) bool { return slices.Contains(t.ofRoutes, group.targetType) })
}
