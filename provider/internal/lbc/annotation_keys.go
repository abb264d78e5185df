package lbc

import (
	"slices"
	"strings"
)

// albKeys and nlbKeys are all that the newest controller reads after each prefix. One that ends in a
// dot is followed by the name of a backend or a listener.
var albKeys = []string{
	"acm-pca-arn", "actions.", "auth-idp-cognito", "auth-idp-oidc", "auth-on-unauthenticated-request", "auth-scope",
	"auth-session-cookie", "auth-session-timeout", "auth-type", "backend-protocol", "backend-protocol-version",
	"certificate-arn", "conditions.", "create-acm-cert", "customer-owned-ipv4-pool", "dry-run-plan", "enable-frontend-nlb",
	"frontend-nlb-attributes", "frontend-nlb-eip-allocations", "frontend-nlb-healthcheck-healthy-threshold-count",
	"frontend-nlb-healthcheck-interval-seconds", "frontend-nlb-healthcheck-path", "frontend-nlb-healthcheck-port",
	"frontend-nlb-healthcheck-protocol", "frontend-nlb-healthcheck-success-codes", "frontend-nlb-healthcheck-timeout-seconds",
	"frontend-nlb-healthcheck-unhealthy-threshold-count", "frontend-nlb-listener-port-mapping", "frontend-nlb-scheme",
	"frontend-nlb-security-groups", "frontend-nlb-status-only", "frontend-nlb-subnets", "frontend-nlb-tags", "group.name",
	"group.order", "healthcheck-interval-seconds", "healthcheck-path", "healthcheck-port", "healthcheck-protocol",
	"healthcheck-timeout-seconds", "healthy-threshold-count", "inbound-cidrs", "ip-address-type", "ipam-ipv4-pool-id",
	"jwt-validation", "listen-ports", "listener-attributes.", "load-balancer-attributes", "load-balancer-name",
	"manage-backend-security-group-rules", "minimum-load-balancer-capacity", "multi-cluster-target-group",
	"mutual-authentication", "scheme", "security-group-prefix-lists", "security-groups", "shield-advanced-protection",
	"ssl-policy", "ssl-redirect", "subnets", "success-codes", "tags", "target-control-port", "target-group-attributes",
	"target-node-labels", "target-type", "transforms.", "unhealthy-threshold-count", "use-regex-path-match", "waf-acl-id",
	"wafv2-acl-arn", "wafv2-acl-name", "web-acl-id",
}

var nlbKeys = []string{
	"access-log-enabled", "access-log-s3-bucket-name", "access-log-s3-bucket-prefix", "additional-resource-tags", "alpn-policy",
	"attributes", "backend-protocol", "cross-zone-load-balancing-enabled", "disable-nlb-sg", "dual-stack-routing",
	"eip-allocations", "enable-icmp-for-path-mtu-discovery", "enable-prefix-for-ipv6-source-nat", "enable-tcp-udp-listener",
	"healthcheck-healthy-threshold", "healthcheck-interval", "healthcheck-path", "healthcheck-port", "healthcheck-protocol",
	"healthcheck-success-codes", "healthcheck-timeout", "healthcheck-unhealthy-threshold",
	"inbound-sg-rules-on-private-link-traffic", "internal", "ip-address-type", "ipv6-addresses", "listener-attributes.",
	"manage-backend-security-group-rules", "minimum-load-balancer-capacity", "multi-cluster-target-group",
	"mutual-authentication", "name", "nlb-target-type", "private-ipv4-addresses", "proxy-protocol",
	"proxy-protocol-per-target-group", "quic-cid-encryption", "quic-cid-encryption-key-delivery", "quic-enabled-ports", "scheme",
	"security-group-prefix-lists", "security-groups", "source-nat-ipv6-prefixes", "ssl-cert", "ssl-negotiation-policy",
	"ssl-ports", "subnets", "target-group-attributes", "target-node-labels", "type",
}

const servicePrefix = "service.beta.kubernetes.io/"

// AnnotationPlan is an annotation that the controller writes itself.
const AnnotationPlan = albPrefix + "dry-run-plan"

// AnnotationsOf returns the annotations that the controller reads on an object of a kind. A Service may be the
// backend of an Ingress too, and a Gateway has its settings in objects of their own.
func AnnotationsOf(kind string) (keys []string) {
	if kind == "Ingress" || kind == "Service" {
		for _, key := range albKeys {
			keys = append(keys, albPrefix+key)
		}
	}
	if kind == "Service" {
		keys = append(keys, servicePrefix+"load-balancer-source-ranges", servicePrefix+"actions.")
		for _, key := range nlbKeys {
			keys = append(keys, nlbPrefix+key)
		}
	}
	return keys
}

// Reads reports whether the controller reads an annotation on an object of a kind.
func Reads(kind, annotation string) bool {
	return slices.ContainsFunc(AnnotationsOf(kind), func(key string) bool {
		return annotation == key || strings.HasSuffix(key, ".") && strings.HasPrefix(annotation, key)
	})
}

// IsMeantForIt reports whether an annotation is one of the controller's, or is spelt much like one.
func IsMeantForIt(annotation string) bool {
	domain, name, _ := strings.Cut(annotation, "/")
	return strings.HasPrefix(domain, "alb.") || annotation == AnnotationIngressClass || Reads("Service", annotation) ||
		strings.HasPrefix(domain, "service.") && strings.HasPrefix(name, "aws-load")
}
