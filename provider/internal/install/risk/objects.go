package risk

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// These are the fields of custom resources that the rules read. Their own types would bring the
// controller's module, and the AWS SDK's largest clients with it, into the plugin.

// Named refers to another object, or to a group.
type Named struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace,omitempty"`
}

// IngressClassParams is that kind of elbv2.k8s.aws.
type IngressClassParams struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              Params `json:"spec"`
}

// TargetGroupBinding is that kind of elbv2.k8s.aws.
type TargetGroupBinding struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		ServiceRef      Named  `json:"serviceRef"`
		TargetGroupARN  string `json:"targetGroupARN"`
		TargetGroupName string `json:"targetGroupName"`
		TargetType      string `json:"targetType"`
	} `json:"spec"`
}

// GlobalAccelerator is that kind of aga.k8s.aws.
type GlobalAccelerator struct {
	metav1.ObjectMeta `json:"metadata"`
	Status            struct {
		DNSName string `json:"dnsName"`
	} `json:"status"`
}

// Gateway is that kind of gateway.networking.k8s.io.
type Gateway struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		GatewayClassName string `json:"gatewayClassName"`
		Infrastructure   struct {
			ParametersRef Named `json:"parametersRef"`
		} `json:"infrastructure"`
	} `json:"spec"`
	Status struct {
		Addresses []struct {
			Value string `json:"value"`
		} `json:"addresses"`
	} `json:"status"`
}

// GatewayClass is that kind of gateway.networking.k8s.io.
type GatewayClass struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		ParametersRef Named `json:"parametersRef"`
	} `json:"spec"`
}

// LoadBalancerConfiguration is that kind of gateway.k8s.aws.
type LoadBalancerConfiguration struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Scheme                          string `json:"scheme"`
		DefaultTargetGroupConfiguration Named  `json:"defaultTargetGroupConfiguration"`
	} `json:"spec"`
}

// TargetGroupConfiguration is that kind of gateway.k8s.aws.
type TargetGroupConfiguration struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		TargetReference struct {
			Kind string `json:"kind"`
			Name string `json:"name"`
		} `json:"targetReference"`
		DefaultConfiguration struct {
			TargetType string `json:"targetType"`
		} `json:"defaultConfiguration"`
	} `json:"spec"`
}
