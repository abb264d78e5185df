package risk

import (
	"cmp"
	"maps"
	"slices"
)

// gatewayConfig is a Gateway's LoadBalancerConfiguration, merged with that of its class.
type gatewayConfig struct {
	scheme      string
	tags        map[string]string
	targetTypes []targetTypes

	hasSecurityGroups, noSecurityGroups, managesRules bool
}

// targetTypes are those that a TargetGroupConfiguration sets, for all routes and for single ones.
type targetTypes struct {
	ofAll    string
	ofRoutes []string
}

// GatewayClass adds a GatewayClass.
func (c *Change) GatewayClass(o *GatewayClass) {
	c.gatewayAPI.classes[o.Name] = key{o.Spec.ParametersRef.Namespace, o.Spec.ParametersRef.Name}
}

// LoadBalancerConfiguration adds a LoadBalancerConfiguration.
func (c *Change) LoadBalancerConfiguration(o *LoadBalancerConfiguration) {
	c.gatewayAPI.configs[keyOf(o.ObjectMeta)] = o
	c.seen.addChosenName(o.Spec.Name)
}

// TargetGroupConfiguration adds a TargetGroupConfiguration.
func (c *Change) TargetGroupConfiguration(o *TargetGroupConfiguration) {
	types := targetTypes{ofAll: o.Spec.DefaultConfiguration.TargetType}
	for _, route := range o.Spec.RouteConfigurations {
		types.ofRoutes = append(types.ofRoutes, route.TargetGroupProps.TargetType)
	}
	c.gatewayAPI.targetTypesOfConfig[keyOf(o.ObjectMeta)] = types
	if target := o.Spec.TargetReference; cmp.Or(target.Kind, "Service") == "Service" {
		c.gatewayAPI.targetTypesOfService[key{o.Namespace, target.Name}] = types
	}
}

// configOf returns false if the Gateway or its class names a configuration that does not exist.
func (all gatewayObjects) configOf(g gateway) (merged gatewayConfig, complete bool) {
	// The later name wins.
	names := []key{g.config, all.classes[g.class]}
	if ofClass := all.configs[all.classes[g.class]]; ofClass != nil && ofClass.Spec.MergingMode == "prefer-gateway" {
		slices.Reverse(names)
	}
	merged.tags = map[string]string{}
	for _, name := range names {
		if name.name == "" {
			continue
		}
		config, exists := all.configs[name]
		if !exists {
			return gatewayConfig{}, false
		}
		merged.overlay(config)
		defaults := key{name.namespace, config.Spec.DefaultTargetGroupConfiguration.Name}
		merged.targetTypes = append(merged.targetTypes, all.targetTypesOfConfig[defaults])
	}
	return merged, true
}

func (g *gatewayConfig) overlay(config *LoadBalancerConfiguration) {
	spec := config.Spec
	g.scheme = cmp.Or(spec.Scheme, g.scheme)
	maps.Copy(g.tags, spec.Tags)
	if spec.SecurityGroups != nil {
		g.hasSecurityGroups = len(*spec.SecurityGroups) > 0
	}
	if spec.NoSecurityGroups != nil {
		g.noSecurityGroups = *spec.NoSecurityGroups
	}
	if spec.ManageRules != nil {
		g.managesRules = *spec.ManageRules
	}
}
