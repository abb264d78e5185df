package gatewayapi

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
)

const awsGroup = lbc.GatewayAWSGroup

// needs is what the controller, from one version on, needs of the cluster.
type needs struct {
	since string
	// builtAgainst and oldest are releases of the Gateway API.
	builtAgainst, oldest, channel string
	// The versions at which it reads ReferenceGrants, TLSRoutes, TCPRoutes and UDPRoutes, and its own configurations.
	grants, tls, tcpAndUDP, configurations string
	// optIn says that its Gateway support is off by default.
	optIn bool
}

// controllers is newest first. It is read from go.mod, pkg/gateway/crddetect and the watches at each tag.
var controllers = []needs{
	{"3.6.0", "1.6.0", "1.6.0", standard, "v1", "v1", "v1", "v1", false},
	{"3.5.0", "1.6.0", "1.6.0", standard, "v1beta1", "v1", "v1", "v1", false},
	{"3.2.0", "1.5.0", "1.5.0", experimental, "v1beta1", "v1", "v1alpha2", "v1beta1", false},
	{"2.14.0", "1.3.0", "1.2.0", experimental, "v1beta1", "v1alpha2", "v1alpha2", "v1beta1", true},
}

// needsOf takes a controller whose version is not known for the newest.
func needsOf(controller string) (needs, bool) {
	// A suffix marks a rebuild of that release, and must not sort before it.
	controller, _, _ = strings.Cut(controller, "-")
	i := slices.IndexFunc(controllers, func(n needs) bool { return !older(controller, n.since) })
	if i < 0 {
		return needs{}, false
	}
	return controllers[i], true
}

// Shortfall is what a cluster lacks for one version of the controller.
type Shortfall struct {
	controller string
	// ALB and NLB list what each kind of Gateway lacks, such as "TCPRoute gateway.networking.k8s.io/v1".
	ALB, NLB []string
}

// Lacks compares the controller's needs with the CRDs that the cluster will have when its pods
// start: the Gateway API's, and the chart's.
func Lacks(controller string, crds []CRD) Shortfall {
	s := Shortfall{controller: controller}
	n, supported := needsOf(controller)
	if !supported {
		return s
	}
	missing := func(apiGroup, version string, kinds ...string) (names []string) {
		for _, kind := range kinds {
			if !slices.ContainsFunc(crds, func(crd CRD) bool { return crd.serves(apiGroup, version, kind) }) {
				names = append(names, kind+" "+apiGroup+"/"+version)
			}
		}
		return names
	}
	both := slices.Concat(missing(group, "v1", "Gateway", "GatewayClass"), missing(group, n.grants, "ReferenceGrant"),
		missing(awsGroup, n.configurations, "ListenerRuleConfiguration", "LoadBalancerConfiguration", "TargetGroupConfiguration"))
	s.ALB = slices.Concat(both, missing(group, "v1", "GRPCRoute", "HTTPRoute"))
	s.NLB = slices.Concat(both, missing(group, n.tls, "TLSRoute"), missing(group, n.tcpAndUDP, "TCPRoute", "UDPRoute"))
	return s
}

// Missing returns all that is lacking.
func (s Shortfall) Missing() []string { return union(s.ALB, s.NLB) }

// HeldGateway is a Gateway in a namespace that the controller watches.
type HeldGateway struct {
	// Name is namespace/name.
	Name       string
	Finalizers []string
}

// Refusal returns an error if any of the Gateways would lose its controller.
func (s Shortfall) Refusal(gateways []HeldGateway) error {
	const shown = 20
	var names, missing []string
	for _, gateway := range gateways {
		for controller, lacking := range map[string][]string{albController: s.ALB, nlbController: s.NLB} {
			// Each kind of Gateway has its controller's name as its finalizer.
			if len(lacking) > 0 && slices.Contains(gateway.Finalizers, controller) {
				names, missing = append(names, "Gateway "+gateway.Name), union(missing, lacking)
			}
		}
	}
	if len(names) == 0 {
		return nil
	}
	if slices.Sort(names); len(names) > shown {
		names = append(names[:shown], fmt.Sprintf("and %d more", len(names)-shown))
	}
	return fmt.Errorf("%s would switch its Gateway support off, and leave these unmanaged:\n  %s\nIt needs CRDs that serve:\n  %s\n%s",
		strings.TrimSpace("controller "+s.controller), strings.Join(names, "\n  "), strings.Join(missing, "\n  "), s.advice(missing))
}

func (s Shortfall) advice(missing []string) string {
	var steps []string
	lacksOf := func(apiGroup string) bool {
		return slices.ContainsFunc(missing, func(name string) bool { return strings.Contains(name, " "+apiGroup+"/") })
	}
	if n, _ := needsOf(s.controller); lacksOf(group) {
		steps = append(steps, fmt.Sprintf("Install the %s channel of Gateway API %s first, or set %s: {} to have it installed.", n.channel, n.builtAgainst, input))
	}
	if lacksOf(awsGroup) {
		steps = append(steps, "Apply the chart's own CRDs first, or remove skipCrds.")
	}
	return strings.Join(steps, " ")
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}
