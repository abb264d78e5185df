package lbc

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// The controller's own API groups, and the versions that every supported release serves. Every
// controller with Gateways serves their configurations at v1beta1, and only the newer ones at v1.
const (
	ELBGroup = "elbv2.k8s.aws"

	ELBAPIVersion           = ELBGroup + "/v1beta1"
	AcceleratorAPIVersion   = "aga.k8s.aws/v1beta1"
	ConfigurationAPIVersion = GatewayAWSGroup + "/v1beta1"
)

// BindingWebhook is the webhook that looks up the target group of each new TargetGroupBinding.
const BindingWebhook = "mtargetgroupbinding." + ELBGroup

// ParamFields are the fields of the spec of IngressClassParams, in sorted order.
var ParamFields = []string{
	"PrefixListsIDs", "certificateArn", "group", "inboundCIDRs", "ipAddressType", "ipamConfiguration", "listeners",
	"loadBalancerAttributes", "loadBalancerName", "minimumLoadBalancerCapacity", "namespaceSelector", "prefixListsIDs",
	"scheme", "sslPolicy", "sslRedirectPort", "subnets", "tags", "targetType", "wafv2AclArn", "wafv2AclName",
}

// FinalizedKinds are the kinds that the controller puts finalizers on. A class comes before its
// Gateways, and a binding after the objects that it can be made for.
var FinalizedKinds = []metav1.TypeMeta{
	{APIVersion: "networking.k8s.io/v1", Kind: "Ingress"},
	{APIVersion: "v1", Kind: "Service"},
	{APIVersion: AcceleratorAPIVersion, Kind: "GlobalAccelerator"},
	{APIVersion: GatewayGroup + "/v1", Kind: "GatewayClass"},
	{APIVersion: GatewayGroup + "/v1", Kind: "Gateway"},
	{APIVersion: ELBAPIVersion, Kind: "TargetGroupBinding"},
	{APIVersion: GatewayAWSGroup + "/v1", Kind: "LoadBalancerConfiguration"},
	{APIVersion: GatewayAWSGroup + "/v1", Kind: "TargetGroupConfiguration"},
	{APIVersion: GatewayAWSGroup + "/v1", Kind: "ListenerRuleConfiguration"},
}

// HasLoadBalancer reports whether the controller makes load balancers for objects of a kind.
func HasLoadBalancer(kind string) bool {
	return kind == "Ingress" || kind == "Service" || kind == "Gateway"
}

// A cluster serves this kind only under EKS Auto Mode. The group alone proves nothing, since add-ons use it too.
const AutoModeGroup, AutoModeKind = "eks.amazonaws.com", "NodeClass"
