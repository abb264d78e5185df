package address

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// fixes go with the controller's words for the common causes. $1 is the pattern's group, and $cluster the cluster's name.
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
	{
		regexp.MustCompile(`no certificate found for host: (\S+)`),
		"Request a certificate for $1 in ACM, in the cluster's region, and wait until it is issued. Or name one in the annotation " +
			"alb.ingress.kubernetes.io/certificate-arn.",
	},
	{
		regexp.MustCompile(`CertificateNotFound|A certificate must be specified`),
		"Name an issued certificate of the cluster's account and region, or give a host for which ACM has one.",
	},
	{
		regexp.MustCompile(`TargetGroup port is empty`),
		"Make the backend a Service of type NodePort, or use ip targets: the annotation alb.ingress.kubernetes.io/target-type, or the " +
			"controller's defaultTargetType.",
	},
	{
		regexp.MustCompile(`unable to find port \S+ on service (\S+)`),
		"Name one of the ports that the Service $1 has, and not its targetPort.",
	},
	{
		regexp.MustCompile(`[Ss]ervices? "([^"]+)" not found`),
		"Create the Service $1 in the same namespace, or correct the backend's name.",
	},
}

func fixFor(failure, clusterName string) string {
	for _, f := range fixes {
		if match := f.pattern.FindStringSubmatchIndex(failure); match != nil {
			fix := strings.ReplaceAll(f.fix, "$cluster", cmp.Or(clusterName, "<cluster>"))
			return "\n" + string(f.pattern.ExpandString(nil, fix, failure, match))
		}
	}
	return ""
}

// explain makes an error of the controller's refusal.
func (w *watch) explain(ctx context.Context, refusal attempt) error {
	o := w.object
	text := fmt.Sprintf("the controller cannot reconcile %s:\n  %s%s", o.ref(), refusal.failure, fixFor(refusal.failure, w.server.ClusterName))
	if isNamedGroup(w.server.stack) {
		text += w.blameMembers(ctx, refusal.failure)
	}
	if o.Address().Hostname != "" {
		text += "\nIts load balancer, " + o.Address().Hostname + ", does not have this change, or has only part of it."
	}
	if refusal.ended.Before(w.beganThere) {
		text += "\nThat was before this run. If the cause is mended, the controller tries again within 17 minutes, or at once " +
			"when any annotation of the object changes."
	}
	return errors.New(text)
}

// blameMembers points to the other members of an Ingress's group, since the fault of one stops all.
func (w *watch) blameMembers(ctx context.Context, failure string) string {
	// The refusal is worth more than a failure to add to it.
	others, _ := otherIngresses(ctx, w.Client, w.object)
	named := func(ref manifest.Ref) bool {
		return slices.Contains(strings.FieldsFunc(failure, func(r rune) bool { return strings.ContainsRune(" :,", r) }), ref.ID())
	}
	var members []manifest.Ref
	for _, other := range others {
		ref := w.object.ref().Named(other.Namespace, other.Name)
		if group, _ := w.server.Group(other); group != w.server.stack {
			continue
		}
		if named(ref) {
			return fmt.Sprintf("\nThe fault is that of %s, which stops all of the group %s.", ref, w.server.stack)
		}
		members = append(members, ref)
	}
	if len(members) == 0 || named(w.object.ref()) {
		return ""
	}
	return fmt.Sprintf("\nThe fault may be that of another member of its group %s, since one stops all:%s", w.server.stack, manifest.Listed(members))
}
