package lbc

// The flags that several packages read.
const (
	FlagClusterName       = "cluster-name"
	FlagDefaultScheme     = "default-load-balancer-scheme"
	FlagDefaultTargetType = "default-target-type"
	FlagFeatureGates      = "feature-gates"
	FlagIngressClass      = "ingress-class"
	FlagLoadBalancerClass = "load-balancer-class"
	FlagLogLevel          = "log-level"
	FlagWatchNamespace    = "watch-namespace"

	FlagBackendSecurityGroups = "enable-backend-security-group"
	FlagRegion                = "aws-region"
	FlagVPC                   = "aws-vpc-id"
)

// Flag is one of the controller's flags.
type Flag struct {
	Name string
	Type FlagType
	// Value is the dotted path of the chart value that sets the flag.
	Value string
	// Since is the first controller with the flag, if that is not the oldest.
	Since string
}

// Flags are those that the chart can set.
var Flags = []Flag{
	{"alb-gateway-max-concurrent-reconciles", Integer, "albGatewayMaxConcurrentReconciles", "2.13.0"},
	{"allowed-certificate-authority-arns", List, "certDiscovery.allowedCertificateAuthorityARNs", "2.7.2"},
	{"aws-api-endpoints", Pairs, "awsApiEndpoints", ""},
	{"aws-api-throttle", Throttle, "awsApiThrottle", ""},
	{"aws-max-retries", Integer, "awsMaxRetries", ""},
	{FlagRegion, Text, "region", ""},
	{FlagVPC, Text, "vpcId", ""},
	{"aws-vpc-tags", Pairs, "vpcTags", "2.9.0"},
	{"backend-security-group", Text, "backendSecurityGroup", ""},
	{FlagClusterName, Text, "clusterName", ""},
	{FlagDefaultScheme, Text, "defaultLoadBalancerScheme", "2.11.0"},
	{"default-pca-arn", Text, "certManagement.defaultPCAARN", "3.3.0"},
	{"default-ssl-policy", Text, "defaultSSLPolicy", ""},
	{"default-tags", Pairs, "defaultTags", ""},
	{FlagDefaultTargetType, Text, "defaultTargetType", ""},
	{"disable-ingress-class-annotation", Boolean, "disableIngressClassAnnotation", ""},
	{"disable-ingress-group-name-annotation", Boolean, "disableIngressGroupNameAnnotation", ""},
	{"disable-restricted-sg-rules", Boolean, "disableRestrictedSecurityGroupRules", ""},
	{FlagBackendSecurityGroups, Boolean, "enableBackendSecurityGroup", ""},
	{"enable-endpoint-slices", Boolean, "enableEndpointSlices", ""},
	{"enable-manage-backend-security-group-rules", Boolean, "enableManageBackendSecurityGroupRules", "2.13.0"},
	{"enable-pod-readiness-gate-inject", Boolean, "enablePodReadinessGateInject", ""},
	{"enable-shield", Boolean, "enableShield", ""},
	{"enable-waf", Boolean, "enableWaf", ""},
	{"enable-wafv2", Boolean, "enableWafv2", ""},
	{"external-managed-tags", List, "externalManagedTags", ""},
	{FlagFeatureGates, Switches, "controllerConfig.featureGates", ""},
	{"globalaccelerator-max-concurrent-reconciles", Integer, "globalAcceleratorMaxConcurrentReconciles", "2.14.1"},
	{"globalaccelerator-max-exponential-backoff-delay", Duration, "globalAcceleratorMaxExponentialBackoffDelay", "2.17.0"},
	{FlagIngressClass, Text, "ingressClass", ""},
	{"ingress-max-concurrent-reconciles", Integer, "ingressMaxConcurrentReconciles", ""},
	{"lb-stabilization-monitor-interval", Duration, "lbStabilizationMonitorInterval", "2.11.0"},
	{FlagLoadBalancerClass, Text, "loadBalancerClass", ""},
	{FlagLogLevel, Text, "logLevel", ""},
	{"max-targets-per-target-group", Integer, "maxTargetsPerTargetGroup", "2.14.1"},
	{"metrics-bind-addr", Text, "metricsBindAddr", ""},
	{"nlb-gateway-max-concurrent-reconciles", Integer, "nlbGatewayMaxConcurrentReconciles", "2.13.0"},
	{"quic-cid-encryption-use-pod-identity", Boolean, "quicCidEncryptionUsePodIdentity", "3.8.0"},
	{"service-max-concurrent-reconciles", Integer, "serviceMaxConcurrentReconciles", ""},
	{"service-target-eni-security-group-tags", Pairs, "serviceTargetENISGTags", ""},
	{"sync-period", Duration, "syncPeriod", ""},
	{"targetgroupbinding-max-concurrent-reconciles", Integer, "targetgroupbindingMaxConcurrentReconciles", ""},
	{"targetgroupbinding-max-exponential-backoff-delay", Duration, "targetgroupbindingMaxExponentialBackoffDelay", ""},
	{"targetgroupbinding-requeue-duration", Duration, "targetgroupbindingRequeueDuration", "3.2.0"},
	{"tolerate-non-existent-backend-action", Boolean, "tolerateNonExistentBackendAction", ""},
	{"tolerate-non-existent-backend-service", Boolean, "tolerateNonExistentBackendService", ""},
	{FlagWatchNamespace, Text, "watchNamespace", ""},
	{"webhook-bind-port", Integer, "webhookBindPort", ""},
}

// The schemes of a load balancer.
const Internal, InternetFacing = "internal", "internet-facing"

// The values of the flags that take one of a few.
var (
	Schemes     = []string{Internal, InternetFacing}
	TargetTypes = []string{"instance", "ip"}
	LogLevels   = []string{"info", "debug"}
)

// FlagNamed returns one of Flags, or false if the chart cannot set it.
func FlagNamed(name string) (Flag, bool) {
	for _, flag := range Flags {
		if flag.Name == name {
			return flag, true
		}
	}
	return Flag{}, false
}

// In reports whether a controller has the flag.
func (f Flag) In(v Version) bool { return Span{Since: f.Since}.Covers(v) }
