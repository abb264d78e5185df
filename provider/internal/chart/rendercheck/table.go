package rendercheck

import (
	"slices"
	"strings"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// The controllers that these tables were read from.
const oldestKnown, newestKnown = chart.OldestController, chart.NewestController

// kind is a flag's type, as the controller's --help names it.
type kind string

const (
	text     kind = "string"
	boolean  kind = ""
	integer  kind = "int"
	duration kind = "duration"
	list     kind = "strings"
	pairs    kind = "stringToString"
	switches kind = "mapStringBool"
	throttle kind = "serviceOperationsThrottleConfig"
)

type flag struct {
	name string
	kind kind
	// value is the dotted path of the chart value that sets the flag.
	value string
	// since is the first controller with the flag, if that is not the oldest.
	since string
}

// flags are those that the chart can set.
var flags = []flag{
	{"alb-gateway-max-concurrent-reconciles", integer, "albGatewayMaxConcurrentReconciles", "2.13.0"},
	{"allowed-certificate-authority-arns", list, "certDiscovery.allowedCertificateAuthorityARNs", "2.7.2"},
	{"aws-api-endpoints", pairs, "awsApiEndpoints", ""},
	{"aws-api-throttle", throttle, "awsApiThrottle", ""},
	{"aws-max-retries", integer, "awsMaxRetries", ""},
	{"aws-region", text, "region", ""},
	{"aws-vpc-id", text, "vpcId", ""},
	{"aws-vpc-tags", pairs, "vpcTags", "2.9.0"},
	{"backend-security-group", text, "backendSecurityGroup", ""},
	{"cluster-name", text, "clusterName", ""},
	{"default-load-balancer-scheme", text, "defaultLoadBalancerScheme", "2.11.0"},
	{"default-pca-arn", text, "certManagement.defaultPCAARN", "3.3.0"},
	{"default-ssl-policy", text, "defaultSSLPolicy", ""},
	{"default-tags", pairs, "defaultTags", ""},
	{"default-target-type", text, "defaultTargetType", ""},
	{"disable-ingress-class-annotation", boolean, "disableIngressClassAnnotation", ""},
	{"disable-ingress-group-name-annotation", boolean, "disableIngressGroupNameAnnotation", ""},
	{"disable-restricted-sg-rules", boolean, "disableRestrictedSecurityGroupRules", ""},
	{"enable-backend-security-group", boolean, "enableBackendSecurityGroup", ""},
	{"enable-endpoint-slices", boolean, "enableEndpointSlices", ""},
	{"enable-manage-backend-security-group-rules", boolean, "enableManageBackendSecurityGroupRules", "2.13.0"},
	{"enable-pod-readiness-gate-inject", boolean, "enablePodReadinessGateInject", ""},
	{"enable-shield", boolean, "enableShield", ""},
	{"enable-waf", boolean, "enableWaf", ""},
	{"enable-wafv2", boolean, "enableWafv2", ""},
	{"external-managed-tags", list, "externalManagedTags", ""},
	{"feature-gates", switches, "controllerConfig.featureGates", ""},
	{"globalaccelerator-max-concurrent-reconciles", integer, "globalAcceleratorMaxConcurrentReconciles", "2.14.1"},
	{"globalaccelerator-max-exponential-backoff-delay", duration, "globalAcceleratorMaxExponentialBackoffDelay", "2.17.0"},
	{"ingress-class", text, "ingressClass", ""},
	{"ingress-max-concurrent-reconciles", integer, "ingressMaxConcurrentReconciles", ""},
	{"lb-stabilization-monitor-interval", duration, "lbStabilizationMonitorInterval", "2.11.0"},
	{"load-balancer-class", text, "loadBalancerClass", ""},
	{"log-level", text, "logLevel", ""},
	{"max-targets-per-target-group", integer, "maxTargetsPerTargetGroup", "2.14.1"},
	{"metrics-bind-addr", text, "metricsBindAddr", ""},
	{"nlb-gateway-max-concurrent-reconciles", integer, "nlbGatewayMaxConcurrentReconciles", "2.13.0"},
	{"service-max-concurrent-reconciles", integer, "serviceMaxConcurrentReconciles", ""},
	{"service-target-eni-security-group-tags", pairs, "serviceTargetENISGTags", ""},
	{"sync-period", duration, "syncPeriod", ""},
	{"targetgroupbinding-max-concurrent-reconciles", integer, "targetgroupbindingMaxConcurrentReconciles", ""},
	{"targetgroupbinding-max-exponential-backoff-delay", duration, "targetgroupbindingMaxExponentialBackoffDelay", ""},
	{"targetgroupbinding-requeue-duration", duration, "targetgroupbindingRequeueDuration", "3.2.0"},
	{"tolerate-non-existent-backend-action", boolean, "tolerateNonExistentBackendAction", ""},
	{"tolerate-non-existent-backend-service", boolean, "tolerateNonExistentBackendService", ""},
	{"watch-namespace", text, "watchNamespace", ""},
	{"webhook-bind-port", integer, "webhookBindPort", ""},
}

// span is the controllers from since up to, but without, until. An empty end is open.
type span struct{ since, until string }

var featureGates = map[string]span{
	"AGAController":                 {"2.14.1", "2.17.0"},
	"ALBGatewayAPI":                 {since: "2.13.0"},
	"ALBSingleSubnet":               {},
	"ALBTargetControlAgent":         {since: "2.16.0"},
	"EnableCertificateManagement":   {since: "3.3.0"},
	"EnableDefaultTagsLowPriority":  {since: "2.14.1"},
	"EnableIPTargetType":            {},
	"EnableRGTAPI":                  {},
	"EnableServiceController":       {},
	"EnableTCPUDPListener":          {since: "2.13.0"},
	"EndpointsFailOpen":             {},
	"EnhancedDefaultBehavior":       {since: "2.14.0"},
	"GatewayListenerSet":            {since: "3.2.2"},
	"GlobalAcceleratorController":   {since: "2.17.0"},
	"IngressPlanAnnotation":         {since: "3.4.0"},
	"LBCapacityReservation":         {since: "2.11.0"},
	"ListenerRulesTagging":          {},
	"NLBGatewayAPI":                 {since: "2.13.0"},
	"NLBHealthCheckAdvancedConfig":  {},
	"NLBSecurityGroup":              {},
	"ServiceTypeLoadBalancerOnly":   {},
	"SubnetDiscoveryByReachability": {since: "2.13.0"},
	"SubnetsClusterTagCheck":        {},
	"WeightedTargetGroups":          {},
}

// trackingTags are the tags by which the controller finds what it made.
var trackingTags = map[string]span{
	"elbv2.k8s.aws/cluster":        {},
	"elbv2.k8s.aws/resource":       {},
	"ingress.k8s.aws/stack":        {},
	"ingress.k8s.aws/resource":     {},
	"service.k8s.aws/stack":        {},
	"service.k8s.aws/resource":     {},
	"gateway.k8s.aws.alb/stack":    {since: "2.13.0"},
	"gateway.k8s.aws.alb/resource": {since: "2.13.0"},
	"gateway.k8s.aws.nlb/stack":    {since: "2.13.0"},
	"gateway.k8s.aws.nlb/resource": {since: "2.13.0"},
}

func (f flag) path() (path prop.Path) {
	for step := range strings.SplitSeq(f.value, ".") {
		path = append(path, step)
	}
	return path
}

// ValueBehind returns the path of the chart value that sets a flag, or nil if there is none.
func ValueBehind(name string) prop.Path {
	if i := slices.IndexFunc(flags, func(f flag) bool { return f.name == name }); i >= 0 {
		return flags[i].path()
	}
	return nil
}
