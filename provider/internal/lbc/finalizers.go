package lbc

import (
	"slices"
	"strings"
)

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

// IsGatewayController reports whether a GatewayClass with this controllerName is served by this controller.
func IsGatewayController(name string) bool {
	return name == ALBGatewayController || name == NLBGatewayController
}

// finalizers are listed in full, because other controllers use the same domains:
// gateway.k8s.aws/resources is VPC Lattice's.
var finalizers = []string{
	FinalizerIngress,
	FinalizerService,
	FinalizerBinding,
	FinalizerAccelerator,
	ALBGatewayController,
	NLBGatewayController,
	"gateway.k8s.aws/gatewayclass",
	"gateway.k8s.aws/loadbalancerconfigurations",
	"gateway.k8s.aws/targetgroupconfigurations",
	"gateway.k8s.aws/listenerruleconfigurations",
}

// IsFinalizer reports whether a finalizer is one of the controller's.
func IsFinalizer(name string) bool {
	return slices.Contains(finalizers, name) || strings.HasPrefix(name, FinalizerGroupPrefix)
}
