package risk

import (
	"cmp"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
)

const typeLoadBalancer = "LoadBalancer"

func (c *Change) planService(o *object, s stage) plan {
	p := s.planScope(lbc.Request{Kind: kindService, Namespace: o.Namespace, Class: o.Spec.LoadBalancerClass})
	if s.On(lbc.GateLoadBalancersOnly) && o.Spec.Type != typeLoadBalancer {
		p.deleted = "its type is not LoadBalancer"
	}
	if p.deleted != "" && lbc.ProtectingAnnotation(kindService, o.Annotations) != "" {
		p.unmanaged = cmp.Or(p.unmanaged, p.deleted+", and it has deletion protection")
	}

	targetType := cmp.Or(o.Annotations[lbc.AnnotationNLBTargetType], s.Config[lbc.FlagDefaultTargetType])
	if o.Annotations[lbc.AnnotationNLBType] == "nlb-ip" {
		targetType = "ip"
	}
	p.scheme, p.targets = lbc.ServiceScheme(o.Annotations), []targetGroup{{key{kindService, o.Namespace, o.Name}, targetType}}

	switched := func(gate string) bool { return c.pods != Absent && c.first.On(gate) != s.On(gate) }
	switch {
	case switched(lbc.GateTCPUDPListeners) && o.Annotations[lbc.AnnotationNLBTCPUDP] == "" && hasSharedPort(o):
		p.retargeted = "it has TCP and UDP on one port, and " + lbc.GateTCPUDPListeners + " decides the protocol of that target group"
	case switched(lbc.GateNLBHealthChecks) && !s.On(lbc.GateNLBHealthChecks) && o.Annotations[lbc.AnnotationNLBHealthTimeout] != "":
		// With this gate off, the controller also stops changing health checks in place.
		p.retargeted = "the timeout of its health check returns to the default"
	}
	return p
}

func hasSharedPort(o *object) bool {
	numbers := map[int32]bool{}
	for _, port := range o.Spec.Ports {
		numbers[port.Port] = true
	}
	return len(numbers) < len(o.Spec.Ports)
}
