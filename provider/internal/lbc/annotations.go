package lbc

const (
	albPrefix = "alb.ingress.kubernetes.io/"
	nlbPrefix = "service.beta.kubernetes.io/aws-load-balancer-"
)

// The annotations of an Ingress that decide which load balancers it has.
const (
	AnnotationGroup             = albPrefix + "group.name"
	AnnotationScheme            = albPrefix + "scheme"
	AnnotationFrontendNLB       = albPrefix + "enable-frontend-nlb"
	AnnotationFrontendNLBScheme = albPrefix + "frontend-nlb-scheme"
	// AnnotationTargetType is also read on the Service behind an Ingress.
	AnnotationTargetType = albPrefix + "target-type"
	// AnnotationActionPrefix is followed by the name of a backend whose port is ActionPort.
	AnnotationActionPrefix = albPrefix + "actions."
	ActionPort             = "use-annotation"
)

// The same for a Service.
const (
	AnnotationNLBType             = nlbPrefix + "type"
	AnnotationNLBTargetType       = nlbPrefix + "nlb-target-type"
	AnnotationNLBNoSecurityGroups = nlbPrefix + "disable-nlb-sg"
)

// GatewayLabelPrefixes start the labels stack-namespace and stack-name, by which a
// TargetGroupBinding names the Gateway that it was made for.
var GatewayLabelPrefixes = []string{"gateway.k8s.aws.alb/", "gateway.k8s.aws.nlb/"}
