package loadbalancer

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

const (
	// mistakeTimeout lets the same `up` create or fix what an object refers to.
	mistakeTimeout = 11 * time.Second
	// certificateTimeout covers the minute for which the controller caches ACM's list, and its next attempt.
	certificateTimeout = 150 * time.Second
)

var (
	// invalidRequest matches AWS's refusals that are the fault of the object. Any other refusal can pass, as that of a new web ACL does.
	invalidRequest = regexp.MustCompile(`ValidationError|InvalidParameter|InvalidConfigurationRequest|DuplicateLoadBalancerName`)
	// transientClusterError matches the API server's errors that pass.
	transientClusterError = regexp.MustCompile(`failed calling webhook|the object has been modified|timed out|dial tcp|deadline exceeded`)
	noCertificate         = regexp.MustCompile(`no certificate found for host: (\S+)`)
	// missingInAWS matches what is fixed in AWS, which the controller learns of only at its next attempt.
	missingInAWS = regexp.MustCompile(`subnets?\b|no certificate found|securityGroup`)
)

// timeoutFor says how long a failure may last before it fails the run. With no limit it may last until the time-out.
// earlier says that the controller has not tried again since this run began.
func timeoutFor(failure string, earlier bool) (timeout time.Duration, limited bool) {
	switch failedCall, _ := lbc.FailedCall(failure); {
	case earlier && missingInAWS.MatchString(failure):
		return 0, false
	case noCertificate.MatchString(failure):
		return certificateTimeout, true
	default:
		return mistakeTimeout, invalidRequest.MatchString(failure) || !failedCall && !transientClusterError.MatchString(failure)
	}
}

// fixes go with the controller's words. $1 is the pattern's group, and the other variables are those of explain.
var fixes = []struct {
	pattern *regexp.Regexp
	fix     string
}{
	{
		regexp.MustCompile(`not authorized to perform: ([\w-]+:\w+)`),
		"Allow the controller's role $1. getIamPolicy returns the whole policy; if the role has that, look for a permissions " +
			"boundary or a service control policy.",
	},
	{
		regexp.MustCompile(`unable to resolve at least one subnet|subnets count less than minimal`),
		"Tag subnets with free addresses, in two zones for an ALB: kubernetes.io/role/elb=1 on public ones for an internet-facing " +
			"load balancer, and kubernetes.io/role/internal-elb=1 on private ones for an internal one. A subnet that is tagged for " +
			"another cluster also needs kubernetes.io/cluster/$cluster=shared.",
	},
	{noCertificate, "Request a certificate for $1 in ACM, in the cluster's region, and wait until it is issued. Or name one in $certificate."},
	{
		regexp.MustCompile(`CertificateNotFound|A certificate must be specified`),
		"Name an issued certificate of the cluster's account and region in $certificate.",
	},
	{regexp.MustCompile(`TargetGroup port is empty`), "Make the backend a Service of type NodePort, or ask for ip targets in $targetType."},
	{regexp.MustCompile(`unable to find port \S+ on service (\S+)`), "Name one of the ports that the Service $1 has, and not its targetPort."},
	{regexp.MustCompile(`[Ss]ervices? "([^"]+)" not found`), "Create the Service $1 in the same namespace, or correct the backend's name."},
	{
		regexp.MustCompile(`expected exactly one securityGroup tagged with (\S+)`),
		"Leave the tag $1 on exactly one of the nodes' security groups.",
	},
}

// settingsOf says where each kind of object sets its certificate and its target type.
var settingsOf = map[string]struct{ certificate, targetType string }{
	kindIngress: {"the annotation " + lbc.AnnotationCertificates, "the annotation " + lbc.AnnotationTargetType},
	kindService: {"the annotation service.beta.kubernetes.io/aws-load-balancer-ssl-cert", "the annotation " + lbc.AnnotationNLBTargetType},
	kindGateway: {"the listenerConfigurations of a LoadBalancerConfiguration", "a TargetGroupConfiguration for that Service"},
}

// explain gives the controller's words about an object or its binding, with the fix if one is known.
func (w *watch) explain(failed manifest.Ref, failure string) string {
	// For a bad signature AWS repeats the request's headers, the session token among them.
	failure, _, _ = strings.Cut(failure, "The Canonical String")
	text := fmt.Sprintf("%s: %s", failed, failure)
	variables := strings.NewReplacer("$cluster", cmp.Or(w.placement.flags[lbc.FlagClusterName], "<cluster>"),
		"$certificate", settingsOf[w.subject.Kind].certificate, "$targetType", settingsOf[w.subject.Kind].targetType)
	for _, f := range fixes {
		if match := f.pattern.FindStringSubmatchIndex(failure); match != nil {
			text += "\n" + string(f.pattern.ExpandString(nil, variables.Replace(f.fix), failure, match))
			break
		}
	}
	if hostname := w.object.hostname(); hostname != "" {
		text += "\nThe load balancer " + hostname + " does not have this change, or has only part of it."
	}
	return text + "\nIf you fix the cause in AWS, the controller tries again within 17 minutes, or at once when an annotation of the object changes."
}

// blameMembers points to the other members of an Ingress's group, since the fault of one stops all.
func (w *watch) blameMembers(ctx context.Context, failure string) string {
	// If the members cannot be read, the failure is reported without them.
	members, _ := membersOf(ctx, w.Client, w.placement.stack, w.subject.Namespace)
	words := strings.FieldsFunc(failure, func(r rune) bool { return strings.ContainsRune(" :,", r) })
	if i := slices.IndexFunc(members, func(o *object) bool { return slices.Contains(words, o.ref().ID()) }); i >= 0 {
		return fmt.Sprintf("\nThe fault is that of %s, which stops all of the group %s.", members[i].ref(), w.placement.stack.ID())
	}
	if len(members) < 2 {
		return ""
	}
	return fmt.Sprintf("\nThe fault may be that of any member of the group %s, since one stops all:%s", w.placement.stack.ID(), listed(members))
}
