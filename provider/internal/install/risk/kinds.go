package risk

import (
	"slices"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
)

// Kind is a kind to list, in all namespaces. One that the cluster does not serve has no objects.
type Kind struct{ APIVersion, Kind, Resource string }

var (
	kindNamespace    = Kind{"v1", "Namespace", "namespaces"}
	kindService      = Kind{"v1", "Service", "services"}
	kindIngress      = Kind{"networking.k8s.io/v1", "Ingress", "ingresses"}
	kindBinding      = Kind{lbc.ELBAPIVersion, "TargetGroupBinding", "targetgroupbindings"}
	kindAccelerator  = Kind{lbc.AcceleratorAPIVersion, "GlobalAccelerator", "globalaccelerators"}
	kindGateway      = Kind{lbc.GatewayGroup + "/v1", "Gateway", "gateways"}
	kindGatewayClass = Kind{lbc.GatewayGroup + "/v1", "GatewayClass", "gatewayclasses"}
	kindListenerSet  = Kind{lbc.GatewayGroup + "/v1", "ListenerSet", "listenersets"}
	kindHTTPRoute    = Kind{lbc.GatewayGroup + "/v1", "HTTPRoute", "httproutes"}
	kindGRPCRoute    = Kind{lbc.GatewayGroup + "/v1", "GRPCRoute", "grpcroutes"}

	kindLoadBalancerConfig = Kind{lbc.ConfigurationAPIVersion, "LoadBalancerConfiguration", "loadbalancerconfigurations"}
	kindTargetGroupConfig  = Kind{lbc.ConfigurationAPIVersion, "TargetGroupConfiguration", "targetgroupconfigurations"}
)

// reach is a set of the kinds that can be at risk.
type reach uint8

const (
	ingresses reach = 1 << iota
	services
	gateways
	bindings
	globalAccelerators

	// balancers are the kinds that have a load balancer.
	balancers = ingresses | services | gateways
)

// Listing is a kind whose objects the prediction needs.
type Listing struct {
	Kind
	// Add takes one object, which decode fills as json.Unmarshal would.
	Add func(decode func(into any) error) error
}

// Listings returns what must be listed before Report.
func (c *Change) Listings() (needed []Listing) {
	add := func(when bool, listings ...Listing) {
		if when {
			needed = append(needed, listings...)
		}
	}
	add(c.reaches&ingresses != 0, listing(kindIngress, c.Ingress))
	add(c.reaches&ingresses != 0 && slices.ContainsFunc(c.stages, stage.selectsNamespaces), listing(kindNamespace, c.Namespace))
	add(c.reaches&(ingresses|services) != 0, listing(kindService, c.Service))
	add(c.reaches&(balancers|bindings) != 0, listing(kindBinding, c.TargetGroupBinding))
	add(c.reaches&gateways != 0, listing(kindGateway, c.Gateway), listing(kindGatewayClass, c.GatewayClass),
		listing(kindLoadBalancerConfig, c.LoadBalancerConfiguration), listing(kindTargetGroupConfig, c.TargetGroupConfiguration))
	last := c.stages[len(c.stages)-1]
	add(c.reaches&gateways != 0 && (!last.on(listenerSets) || last.settings[watchNamespace] != ""), listing(kindListenerSet, c.ListenerSet))
	add(c.reaches&gateways != 0 && !last.on(weightedTargets), listing(kindHTTPRoute, c.Route), listing(kindGRPCRoute, c.Route))
	add(c.reaches&globalAccelerators != 0, listing(kindAccelerator, c.GlobalAccelerator))
	return needed
}

func listing[T any](kind Kind, add func(*T)) Listing {
	return Listing{kind, func(decode func(into any) error) error {
		var object T
		if err := decode(&object); err != nil {
			return err
		}
		add(&object)
		return nil
	}}
}

func (s stage) selectsNamespaces() bool {
	for _, class := range s.classes {
		if class.params.NamespaceSelector != nil {
			return true
		}
	}
	return false
}
