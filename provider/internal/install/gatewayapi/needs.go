package gatewayapi

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
)

const awsGroup = lbc.GatewayAWSGroup

func gatewayNeeds(controller string) (lbc.GatewayNeeds, bool) {
	return lbc.GatewayNeedsOf(lbc.ParseVersion(controller))
}

// Shortfall is what a cluster lacks for one version of the controller.
type Shortfall struct {
	controller string
	// ALB and NLB list what each kind of Gateway lacks, such as "TCPRoute gateway.networking.k8s.io/v1".
	ALB, NLB []string
	// listenerSets is the same for ListenerSets, which no Gateway needs.
	listenerSets []string
}

// Lacks compares the controller's needs with the CRDs that the cluster will have when its pods
// start: the Gateway API's, and the chart's.
func Lacks(controller string, crds []CRD) Shortfall {
	s := Shortfall{controller: controller}
	n, supported := gatewayNeeds(controller)
	if !supported {
		return s
	}
	s.ALB, s.NLB = unserved(n.ALBKinds(), crds), unserved(n.NLBKinds(), crds)
	s.listenerSets = unserved([]lbc.ServedKind{{Group: group, Version: "v1", Kind: "ListenerSet"}}, crds)
	return s
}

func unserved(kinds []lbc.ServedKind, crds []CRD) (names []string) {
	for _, k := range kinds {
		if !slices.ContainsFunc(crds, func(crd CRD) bool { return crd.serves(k.Group, k.Version, k.Kind) }) {
			names = append(names, k.Kind+" "+k.Group+"/"+k.Version)
		}
	}
	return names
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

// Forced returns an error if any of the feature gates, which are switched on by hand, lacks a CRD.
func (s Shortfall) Forced(gates []string) error {
	needs := map[string][]string{lbc.GateALBGateways: s.ALB, lbc.GateNLBGateways: s.NLB}
	// ListenerSets are watched only for a kind of Gateway that is on, by hand or because its CRDs are there.
	if len(gates) > 1 || len(s.ALB) == 0 || len(s.NLB) == 0 {
		needs[lbc.GateListenerSets] = s.listenerSets
	}
	var unmet, missing []string
	for _, gate := range gates {
		if len(needs[gate]) > 0 {
			unmet, missing = append(unmet, gate), union(missing, needs[gate])
		}
	}
	if len(unmet) == 0 {
		return nil
	}
	return fmt.Errorf("values.controllerConfig.featureGates: with %s on, the controller would crash or serve no Gateway, because the "+
		"cluster has no CRDs that serve:\n  %s\n%s If this program makes them, put them in the component's dependsOn. Or remove the gate",
		strings.Join(unmet, " and "), strings.Join(missing, "\n  "), s.advice(missing))
}

func (s Shortfall) advice(missing []string) string {
	var steps []string
	lacksOf := func(apiGroup string) bool {
		return slices.ContainsFunc(missing, func(name string) bool { return strings.Contains(name, " "+apiGroup+"/") })
	}
	if n, _ := gatewayNeeds(s.controller); lacksOf(group) {
		steps = append(steps, fmt.Sprintf("Install the %s channel of Gateway API %s first, or set %s: {} to have it installed.", n.Channel, n.BuiltAgainst, input))
	}
	if lacksOf(awsGroup) {
		steps = append(steps, "Apply the chart's own CRDs first, or remove skipCrds.")
	}
	return strings.Join(steps, " ")
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}
