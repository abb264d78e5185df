package lbc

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
