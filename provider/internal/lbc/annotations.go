package lbc

import "strconv"

const (
	albPrefix = "alb.ingress.kubernetes.io/"
	nlbPrefix = "service.beta.kubernetes.io/aws-load-balancer-"
)

// The annotations of an Ingress that decide which load balancers it has.
const (
	AnnotationGroup             = albPrefix + "group.name"
	AnnotationName              = albPrefix + "load-balancer-name"
	AnnotationScheme            = albPrefix + "scheme"
	AnnotationFrontendNLB       = albPrefix + "enable-frontend-nlb"
	AnnotationFrontendNLBScheme = albPrefix + "frontend-nlb-scheme"
	// AnnotationTargetType is also read on the Service behind an Ingress.
	AnnotationTargetType = albPrefix + "target-type"
	// AnnotationActionPrefix is followed by the name of a backend whose port is ActionPort.
	AnnotationActionPrefix = albPrefix + "actions."
	ActionPort             = "use-annotation"
)

// The annotations of a Service that decide what becomes of its load balancer.
const (
	AnnotationNLBType          = nlbPrefix + "type"
	AnnotationNLBTargetType    = nlbPrefix + "nlb-target-type"
	AnnotationNLBHealthTimeout = nlbPrefix + "healthcheck-timeout"
	AnnotationNLBInternal      = nlbPrefix + "internal"
	AnnotationNLBName          = nlbPrefix + "name"
	AnnotationNLBScheme        = nlbPrefix + "scheme"
	AnnotationNLBTCPUDP        = nlbPrefix + "enable-tcp-udp-listener"
)

// ServiceScheme returns the scheme that a Service's annotations ask for, or "". There is no default,
// since the controller then keeps the scheme that the NLB has.
func ServiceScheme(annotations map[string]string) string {
	switch internal, err := strconv.ParseBool(annotations[AnnotationNLBInternal]); {
	case annotations[AnnotationNLBScheme] != "" || err != nil:
		return annotations[AnnotationNLBScheme]
	case internal:
		return Internal
	}
	return InternetFacing
}

// AnnotationCertificates has the ARNs of an Ingress's certificates.
const AnnotationCertificates = albPrefix + "certificate-arn"
