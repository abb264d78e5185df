package lbc

// The finalizers that show an object to have something in AWS.
const (
	FinalizerIngress     = "ingress.k8s.aws/resources"
	FinalizerService     = "service.k8s.aws/resources"
	FinalizerBinding     = "elbv2.k8s.aws/resources"
	FinalizerAccelerator = "aga.k8s.aws/resources"
	// FinalizerGroupPrefix is followed by the name of an Ingress's group.
	FinalizerGroupPrefix = "group.ingress.k8s.aws/"
)

// What a GatewayClass names to be served by this controller. Each is also its Gateways' finalizer.
const (
	ALBGatewayController = "gateway.k8s.aws/alb"
	NLBGatewayController = "gateway.k8s.aws/nlb"
)
