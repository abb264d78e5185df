package lbc

import (
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	// GatewayGroup is the Gateway API's, and GatewayAWSGroup that of the controller's configurations for it.
	GatewayGroup, GatewayAWSGroup = "gateway.networking.k8s.io", "gateway.k8s.aws"
	// IngressController is what an IngressClass names to be served by this controller.
	IngressController = "ingress.k8s.aws/alb"
	// DefaultIngressClass is the class of the Ingresses that it serves, unless a flag says otherwise.
	DefaultIngressClass = "alb"
	// DefaultLoadBalancerClass is the same for Services.
	DefaultLoadBalancerClass = "service.k8s.aws/nlb"
	// AnnotationIngressClass is the older way to give an Ingress its class. It wins over the field.
	AnnotationIngressClass = "kubernetes.io/ingress.class"
	// Lease names the leader-election lock, which the controller makes in its namespace and never deletes.
	Lease = "aws-load-balancer-controller-leader"
	// DeletionProtection is the attribute of a load balancer that keeps the controller from releasing its object.
	DeletionProtection = "deletion_protection.enabled"
)

// FinalizedKinds are the kinds that the controller puts finalizers on.
var FinalizedKinds = []metav1.TypeMeta{
	{APIVersion: "networking.k8s.io/v1", Kind: "Ingress"},
	{APIVersion: "v1", Kind: "Service"},
	{APIVersion: "aga.k8s.aws/v1beta1", Kind: "GlobalAccelerator"},
	{APIVersion: "elbv2.k8s.aws/v1beta1", Kind: "TargetGroupBinding"},
	{APIVersion: GatewayGroup + "/v1", Kind: "Gateway"},
	{APIVersion: GatewayGroup + "/v1", Kind: "GatewayClass"},
	{APIVersion: GatewayAWSGroup + "/v1", Kind: "LoadBalancerConfiguration"},
	{APIVersion: GatewayAWSGroup + "/v1", Kind: "TargetGroupConfiguration"},
	{APIVersion: GatewayAWSGroup + "/v1", Kind: "ListenerRuleConfiguration"},
}

// finalizers are listed in full, because other controllers use the same domains:
// gateway.k8s.aws/resources is VPC Lattice's.
var finalizers = []string{
	"ingress.k8s.aws/resources",
	"service.k8s.aws/resources",
	"elbv2.k8s.aws/resources",
	"aga.k8s.aws/resources",
	"gateway.k8s.aws/alb",
	"gateway.k8s.aws/nlb",
	"gateway.k8s.aws/gatewayclass",
	"gateway.k8s.aws/loadbalancerconfigurations",
	"gateway.k8s.aws/targetgroupconfigurations",
	"gateway.k8s.aws/listenerruleconfigurations",
}

// IsFinalizer reports whether a finalizer is one of the controller's.
func IsFinalizer(name string) bool {
	return slices.Contains(finalizers, name) || strings.HasPrefix(name, "group.ingress.k8s.aws/")
}

// HasLoadBalancer reports whether the controller makes load balancers for objects of a kind.
func HasLoadBalancer(kind string) bool {
	return kind == "Ingress" || kind == "Service" || kind == "Gateway"
}

// Generated reports whether labels are those of an object that the controller has made for another,
// and deletes with it.
func Generated(labels map[string]string) bool {
	for label := range labels {
		domain, name, _ := strings.Cut(label, "/")
		if strings.Contains(domain, ".k8s.aws") && strings.HasPrefix(name, "stack") {
			return true
		}
	}
	return false
}

// attributeAnnotations hold the attributes of an object's load balancer, by the object's kind.
var attributeAnnotations = map[string]string{
	"Ingress": "alb.ingress.kubernetes.io/load-balancer-attributes",
	"Service": "service.beta.kubernetes.io/aws-load-balancer-attributes",
}

// ProtectingAnnotation names the annotation that switches DeletionProtection on, or returns "".
func ProtectingAnnotation(kind string, annotations map[string]string) string {
	name := attributeAnnotations[kind]
	for pair := range strings.SplitSeq(annotations[name], ",") {
		key, value, _ := strings.Cut(strings.TrimSpace(pair), "=")
		if Protects(key, value) {
			return name
		}
	}
	return ""
}

// Protects reports whether an attribute switches DeletionProtection on.
func Protects(key, value string) bool {
	on, _ := strconv.ParseBool(value)
	return key == DeletionProtection && on
}
