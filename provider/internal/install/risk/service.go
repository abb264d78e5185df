package risk

import (
	"cmp"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
)

// backend is what an Ingress or a Gateway needs to know of a Service.
type backend struct {
	targetType   string
	hasNodePorts bool
}

// Service adds a Service, which may have a load balancer or be the backend of one.
func (c *Change) Service(o *corev1.Service) {
	hasNodePorts := slices.ContainsFunc(o.Spec.Ports, func(port corev1.ServicePort) bool { return port.NodePort != 0 })
	c.backends[keyOf(o.ObjectMeta)] = backend{o.Annotations[lbc.AnnotationTargetType], hasNodePorts}
	if !held(o.ObjectMeta, lbc.FinalizerService) {
		return
	}
	// The API server lets only a Service of type LoadBalancer keep its address.
	address := "no address"
	if points := o.Status.LoadBalancer.Ingress; len(points) > 0 {
		address = points[0].Hostname
	} else if o.Spec.Type == corev1.ServiceTypeLoadBalancer {
		return
	}
	c.findings = append(c.findings, c.predict(kindService, keyOf(o.ObjectMeta), address, func(_ int, s stage) plan {
		return c.planService(s, o, hasNodePorts)
	})...)
}

// planService has no scheme, since the controller keeps the one that an NLB has.
func (c *Change) planService(s stage, o *corev1.Service, hasNodePorts bool) plan {
	switch {
	case !s.watches(o.Namespace):
		return plan{stuck: notWatched}
	case !s.on(serviceController):
		return plan{stuck: "the Service controller is switched off"}
	}
	if reason := s.disowns(o); reason != "" {
		if lbc.ProtectingAnnotation(kindService.Kind, o.Annotations) != "" {
			return plan{dropped: reason, stuck: reason + ", and it has deletion protection"}
		}
		return plan{dropped: reason}
	}

	targetType := cmp.Or(o.Annotations[lbc.AnnotationNLBTargetType], s.settings[defaultTargetType])
	p := plan{stuck: s.targetFault(targetType, hasNodePorts), targets: []string{targetType}}
	if o.Annotations[lbc.AnnotationNLBType] == "nlb-ip" {
		p.targets[0] = ip
		if targetType != ip {
			p.stuck = ""
		}
	}
	optedOut, _ := strconv.ParseBool(o.Annotations[lbc.AnnotationNLBNoSecurityGroups])
	if c.stages[0].on(nlbSecurityGroups) && !s.on(nlbSecurityGroups) && !optedOut {
		p.stuck = "security groups are switched off, and an NLB that has them cannot lose them"
	}
	return p
}

func (s stage) disowns(o *corev1.Service) string {
	switch class := o.Spec.LoadBalancerClass; {
	case s.on(loadBalancersOnly) && o.Spec.Type != corev1.ServiceTypeLoadBalancer:
		return "its type is not LoadBalancer"
	case class != nil && *class != s.settings[loadBalancerClass]:
		return "its loadBalancerClass is not the controller's"
	}
	return ""
}
