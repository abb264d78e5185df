package risk

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
)

// backend is what an Ingress or a Gateway needs to know of a Service.
type backend struct {
	targetType         string
	tags               map[string]string
	hasNodePorts, ipv6 bool
}

// Service adds a Service, which may have a load balancer or be the backend of one.
func (c *Change) Service(o *corev1.Service) {
	c.backends[keyOf(o.ObjectMeta)] = backend{
		targetType:   o.Annotations[lbc.AnnotationTargetType],
		tags:         lbc.AnnotationPairs(o.Annotations[lbc.AnnotationTags]),
		hasNodePorts: slices.ContainsFunc(o.Spec.Ports, func(port corev1.ServicePort) bool { return port.NodePort != 0 }),
		ipv6:         slices.Contains(o.Spec.IPFamilies, corev1.IPv6Protocol),
	}
	if held(o.ObjectMeta, lbc.FinalizerService) {
		c.services = append(c.services, o)
		c.seen.addChosenName(o.Annotations[lbc.AnnotationNLBName])
	}
}

func (c *Change) judgeServices() (findings []Finding) {
	for _, o := range c.services {
		findings = append(findings, c.predict(serviceSubject(o), func(_ int, s stage) plan { return c.planService(s, o) })...)
	}
	return findings
}

func serviceSubject(o *corev1.Service) subject {
	service := subject{
		kind: kindService, key: keyOf(o.ObjectMeta), uid: string(o.UID),
		stack: lbc.Stack{Kind: kindService.Kind, Namespace: o.Namespace, Name: o.Name},
	}
	if points := o.Status.LoadBalancer.Ingress; len(points) > 0 {
		service.address, service.host = points[0].Hostname, points[0].Hostname
	} else if o.Spec.Type != corev1.ServiceTypeLoadBalancer {
		// The API server lets only a Service of type LoadBalancer keep its address.
		service.address = "no address"
	}
	return service
}

func (c *Change) planService(s stage, o *corev1.Service) plan {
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

	self := keyOf(o.ObjectMeta)
	targetType := cmp.Or(o.Annotations[lbc.AnnotationNLBTargetType], s.settings[defaultTargetType])
	targetFault := s.targetFault(targetType, c.backends[self].hasNodePorts)
	if o.Annotations[lbc.AnnotationNLBType] == "nlb-ip" && targetType != ip {
		targetType, targetFault = ip, ""
	}
	p := plan{
		stuck:      cmp.Or(c.nlbSecurityFault(s, o), targetFault, s.tagFault(lbc.AnnotationPairs(o.Annotations[lbc.AnnotationNLBTags]))),
		scheme:     askedScheme(o),
		targets:    []targetGroup{{self, targetType}},
		retargeted: cmp.Or(c.protocolChange(s, o), c.healthCheckChange(s, o, targetType)),
	}
	for name, action := range o.Annotations {
		// An action's target groups come on top of the Service's own.
		if strings.HasPrefix(name, lbc.AnnotationNLBActionPrefix) && len(forwardedTo(action)) > 0 {
			p.fails = s.weightFault("it")
		}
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

// askedScheme has no default, since the controller keeps the scheme that an NLB has.
func askedScheme(o *corev1.Service) string {
	if scheme := o.Annotations[lbc.AnnotationNLBScheme]; scheme != "" {
		return scheme
	}
	switch internal, err := strconv.ParseBool(o.Annotations[lbc.AnnotationNLBInternal]); {
	case err != nil:
		return ""
	case internal:
		return lbc.Internal
	}
	return lbc.InternetFacing
}

func (c *Change) nlbSecurityFault(s stage, o *corev1.Service) string {
	switch {
	case isTrue(o.Annotations[lbc.AnnotationNLBNoSecurityGroups]):
		return ""
	case c.switchesOff(s, nlbSecurityGroups):
		return "security groups are switched off, and an NLB that has them cannot lose them"
	case !s.on(nlbSecurityGroups):
		return ""
	}
	return s.securityGroupFault(o.Annotations[lbc.AnnotationNLBSecurityGroups] != "", isTrue(o.Annotations[lbc.AnnotationNLBManageRules]))
}

// protocolChange looks for a port with two protocols. The controller gives it either one TCP_UDP
// target group, or one for the first protocol alone.
func (c *Change) protocolChange(s stage, o *corev1.Service) string {
	_, err := strconv.ParseBool(o.Annotations[lbc.AnnotationNLBTCPUDP])
	if pinned := err == nil; pinned || c.pods == Absent || c.stages[0].on(tcpUDPListeners) == s.on(tcpUDPListeners) {
		return ""
	}
	for i, port := range o.Spec.Ports {
		if !slices.ContainsFunc(o.Spec.Ports[i+1:], func(other corev1.ServicePort) bool { return other.Port == port.Port }) {
			continue
		}
		if s.on(tcpUDPListeners) {
			return fmt.Sprintf("its port %d becomes TCP_UDP", port.Port)
		}
		return fmt.Sprintf("its port %d serves %s alone", port.Port, port.Protocol)
	}
	return ""
}

// healthCheckChange is for a controller that stops reading the timeout. It also stops changing
// health checks in place, so it replaces the target groups to give them the default.
func (c *Change) healthCheckChange(s stage, o *corev1.Service, targetType string) string {
	fallback := lbc.NLBHealthTimeout
	local := o.Spec.Type == corev1.ServiceTypeLoadBalancer && o.Spec.ExternalTrafficPolicy == corev1.ServiceExternalTrafficPolicyLocal
	if local && targetType == instance {
		fallback = lbc.NLBLocalHealthTimeout
	}
	timeout, err := strconv.Atoi(o.Annotations[lbc.AnnotationNLBHealthTimeout])
	if err != nil || timeout == fallback || !c.switchesOff(s, nlbHealthChecks) {
		return ""
	}
	return fmt.Sprintf("the timeout of its health check becomes %d seconds", fallback)
}
