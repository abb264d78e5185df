package risk

import (
	"cmp"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
)

// gatewayObjects is what is kept of the Gateways and of all that configures them.
type gatewayObjects struct {
	gateways []gateway
	// classes has each GatewayClass's LoadBalancerConfiguration.
	classes map[string]key
	configs map[key]loadBalancerConfig
	// The target types that TargetGroupConfigurations set, by their own name and by their Service's.
	targetTypeOfConfig, targetTypeOfService map[key]string
	// targetGroups are read from each Gateway's TargetGroupBindings, which saves following its routes.
	targetGroups map[key][]targetGroup
}

type gateway struct {
	key
	address, class, gate string
	config               key
}

type loadBalancerConfig struct {
	scheme       string
	targetGroups key
}

type targetGroup struct {
	service    key
	targetType string
}

func newGatewayObjects() gatewayObjects {
	return gatewayObjects{
		classes: map[string]key{}, configs: map[key]loadBalancerConfig{}, targetGroups: map[key][]targetGroup{},
		targetTypeOfConfig: map[key]string{}, targetTypeOfService: map[key]string{},
	}
}

// Gateway adds a Gateway.
func (c *Change) Gateway(o *Gateway) {
	for finalizer, gate := range map[string]string{lbc.ALBGatewayController: albGateways, lbc.NLBGatewayController: nlbGateways} {
		if held(o.ObjectMeta, finalizer) && len(o.Status.Addresses) > 0 {
			c.gatewayAPI.gateways = append(c.gatewayAPI.gateways, gateway{
				key: keyOf(o.ObjectMeta), address: o.Status.Addresses[0].Value, class: o.Spec.GatewayClassName, gate: gate,
				config: key{o.Namespace, o.Spec.Infrastructure.ParametersRef.Name},
			})
		}
	}
}

// GatewayClass adds a GatewayClass.
func (c *Change) GatewayClass(o *GatewayClass) {
	c.gatewayAPI.classes[o.Name] = key{o.Spec.ParametersRef.Namespace, o.Spec.ParametersRef.Name}
}

// LoadBalancerConfiguration adds a LoadBalancerConfiguration.
func (c *Change) LoadBalancerConfiguration(o *LoadBalancerConfiguration) {
	c.gatewayAPI.configs[keyOf(o.ObjectMeta)] = loadBalancerConfig{o.Spec.Scheme, key{o.Namespace, o.Spec.DefaultTargetGroupConfiguration.Name}}
}

// TargetGroupConfiguration adds a TargetGroupConfiguration.
func (c *Change) TargetGroupConfiguration(o *TargetGroupConfiguration) {
	targetType := o.Spec.DefaultConfiguration.TargetType
	c.gatewayAPI.targetTypeOfConfig[keyOf(o.ObjectMeta)] = targetType
	if target := o.Spec.TargetReference; cmp.Or(target.Kind, "Service") == "Service" {
		c.gatewayAPI.targetTypeOfService[key{o.Namespace, target.Name}] = targetType
	}
}

func (c *Change) judgeGateways() (findings []Finding) {
	for _, g := range c.gatewayAPI.gateways {
		findings = append(findings, c.predict(kindGateway, g.key, g.address, func(_ int, s stage) plan { return c.planGateway(s, g) })...)
	}
	return findings
}

func (c *Change) planGateway(s stage, g gateway) plan {
	all := c.gatewayAPI
	classConfig := all.classes[g.class]
	ofClass, own := all.configs[classConfig], all.configs[g.config]
	switch {
	case !s.watches(g.namespace):
		return plan{stuck: notWatched}
	case !s.on(g.gate):
		return plan{stuck: g.gate + " is switched off"}
	case classConfig.name != "" && !s.watches(classConfig.namespace):
		return plan{stuck: "its class's configuration is in a namespace that is not watched"}
	}

	// Which configuration wins makes no difference here: either one keeps the default out.
	p := plan{scheme: cmp.Or(ofClass.scheme, own.scheme, s.settings[defaultScheme])}
	for _, group := range all.targetGroups[g.key] {
		pinned := cmp.Or(all.targetTypeOfService[group.service], all.targetTypeOfConfig[ofClass.targetGroups], all.targetTypeOfConfig[own.targetGroups])
		if pinned != "" || group.targetType != c.stages[0].settings[defaultTargetType] {
			continue
		}
		targetType := s.settings[defaultTargetType]
		p.targets = append(p.targets, targetType)
		if service, exists := c.backends[group.service]; exists && targetType == instance {
			p.stuck = cmp.Or(p.stuck, s.targetFault(targetType, service.hasNodePorts))
		}
	}
	return p
}
