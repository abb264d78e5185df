package lbc

const (
	// Name is the controller's, and that of its chart.
	Name = "aws-load-balancer-controller"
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
)
