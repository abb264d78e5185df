package lbc

import "strings"

const (
	albPrefix = "alb.ingress.kubernetes.io/"
	nlbPrefix = "service.beta.kubernetes.io/aws-load-balancer-"
)

// The annotations of an Ingress that decide which load balancers it has.
const (
	AnnotationGroup             = albPrefix + "group.name"
	AnnotationScheme            = albPrefix + "scheme"
	AnnotationFrontendNLB       = albPrefix + "enable-frontend-nlb"
	AnnotationFrontendNLBScheme = albPrefix + "frontend-nlb-scheme"
	// AnnotationTargetType is also read on the Service behind an Ingress.
	AnnotationTargetType = albPrefix + "target-type"
	// AnnotationActionPrefix is followed by the name of a backend whose port is ActionPort.
	AnnotationActionPrefix = albPrefix + "actions."
	ActionPort             = "use-annotation"
)

// The annotations of an Ingress that a setting of the controller, or another member of its group,
// can be at odds with.
const (
	AnnotationAddressType       = albPrefix + "ip-address-type"
	AnnotationAttributes        = albPrefix + "load-balancer-attributes"
	AnnotationCapacity          = albPrefix + "minimum-load-balancer-capacity"
	AnnotationCertificates      = albPrefix + "certificate-arn"
	AnnotationCreateCertificate = albPrefix + "create-acm-cert"
	AnnotationInboundCIDRs      = albPrefix + "inbound-cidrs"
	AnnotationIPAMPool          = albPrefix + "ipam-ipv4-pool-id"
	AnnotationListenPorts       = albPrefix + "listen-ports"
	AnnotationManageRules       = albPrefix + "manage-backend-security-group-rules"
	AnnotationName              = albPrefix + "load-balancer-name"
	AnnotationPrefixLists       = albPrefix + "security-group-prefix-lists"
	AnnotationSecurityGroups    = albPrefix + "security-groups"
	AnnotationSSLPolicy         = albPrefix + "ssl-policy"
	AnnotationSSLRedirect       = albPrefix + "ssl-redirect"
	AnnotationSubnets           = albPrefix + "subnets"
	AnnotationWebACLARN         = albPrefix + "wafv2-acl-arn"
	AnnotationWebACLName        = albPrefix + "wafv2-acl-name"
	// AnnotationTags is also read on the Service behind an Ingress.
	AnnotationTags = albPrefix + "tags"
	// AnnotationListenerPrefix is followed by a listener's protocol and port, as in HTTP-80.
	AnnotationListenerPrefix = albPrefix + "listener-attributes."
)

// The annotations of a Service that decide what becomes of its load balancer.
const (
	AnnotationNLBType             = nlbPrefix + "type"
	AnnotationNLBTargetType       = nlbPrefix + "nlb-target-type"
	AnnotationNLBNoSecurityGroups = nlbPrefix + "disable-nlb-sg"
	AnnotationNLBHealthTimeout    = nlbPrefix + "healthcheck-timeout"
	AnnotationNLBInternal         = nlbPrefix + "internal"
	AnnotationNLBManageRules      = nlbPrefix + "manage-backend-security-group-rules"
	AnnotationNLBName             = nlbPrefix + "name"
	AnnotationNLBScheme           = nlbPrefix + "scheme"
	AnnotationNLBSecurityGroups   = nlbPrefix + "security-groups"
	AnnotationNLBTags             = nlbPrefix + "additional-resource-tags"
	AnnotationNLBTCPUDP           = nlbPrefix + "enable-tcp-udp-listener"
	// AnnotationNLBActionPrefix is followed by a listener's protocol and port, as in TCP-80.
	AnnotationNLBActionPrefix = "service.beta.kubernetes.io/actions."
)

// AnnotationList reads an annotation that holds items with commas between them.
func AnnotationList(value string) (items []string) {
	for item := range strings.SplitSeq(value, ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// AnnotationPairs reads an annotation that holds key=value pairs with commas between them.
func AnnotationPairs(value string) map[string]string {
	if value == "" {
		return nil
	}
	pairs := map[string]string{}
	for _, item := range AnnotationList(value) {
		if key, value, ok := strings.Cut(item, "="); ok {
			pairs[strings.TrimSpace(key)] = strings.TrimSpace(value)
		}
	}
	return pairs
}
