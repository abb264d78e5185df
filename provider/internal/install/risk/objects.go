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
		VPC             string `json:"vpcID"`
	} `json:"spec"`
}

// GlobalAccelerator is that kind of aga.k8s.aws.
type GlobalAccelerator struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Tags map[string]string `json:"tags"`
	} `json:"spec"`
	Status struct {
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

// ListenerSet is that kind of gateway.networking.k8s.io.
type ListenerSet struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		ParentRef Named `json:"parentRef"`
	} `json:"spec"`
	Status struct {
		Conditions []metav1.Condition `json:"conditions"`
	} `json:"status"`
}

// Route is an HTTPRoute or a GRPCRoute of gateway.networking.k8s.io.
type Route struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Rules []struct {
			BackendRefs []Named `json:"backendRefs"`
		} `json:"rules"`
	} `json:"spec"`
	Status struct {
		Parents []struct {
			ParentRef struct {
				Named
				Kind string `json:"kind"`
			} `json:"parentRef"`
			Conditions []metav1.Condition `json:"conditions"`
		} `json:"parents"`
	} `json:"status"`
}

// LoadBalancerConfiguration is that kind of gateway.k8s.aws.
type LoadBalancerConfiguration struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		MergingMode                     string            `json:"mergingMode"`
		Name                            string            `json:"loadBalancerName"`
		Scheme                          string            `json:"scheme"`
		Tags                            map[string]string `json:"tags"`
		DefaultTargetGroupConfiguration Named             `json:"defaultTargetGroupConfiguration"`

		// These are pointers because an empty value still wins over the other configuration's.
		SecurityGroups   *[]string `json:"securityGroups"`
		NoSecurityGroups *bool     `json:"disableSecurityGroup"`
		ManageRules      *bool     `json:"manageBackendSecurityGroupRules"`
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
		RouteConfigurations []struct {
			TargetGroupProps struct {
				TargetType string `json:"targetType"`
			} `json:"targetGroupProps"`
		} `json:"routeConfigurations"`
	} `json:"spec"`
}
