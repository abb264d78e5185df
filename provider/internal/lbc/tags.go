package lbc

// TrackingTags are the tags by which the controller finds what it made.
var TrackingTags = map[string]Span{
	"elbv2.k8s.aws/cluster":        {},
	"elbv2.k8s.aws/resource":       {},
	"ingress.k8s.aws/stack":        {},
	"ingress.k8s.aws/resource":     {},
	"service.k8s.aws/stack":        {},
	"service.k8s.aws/resource":     {},
	"gateway.k8s.aws.alb/stack":    {Since: "2.13.0"},
	"gateway.k8s.aws.alb/resource": {Since: "2.13.0"},
	"gateway.k8s.aws.nlb/stack":    {Since: "2.13.0"},
	"gateway.k8s.aws.nlb/resource": {Since: "2.13.0"},
}

// Tracks reports whether a controller sets a tag itself, and so refuses it from the user.
func Tracks(tag string, v Version) bool {
	releases, listed := TrackingTags[tag]
	return listed && releases.Covers(v)
}
