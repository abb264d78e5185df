package gatewayapi

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

func gatewayNeeds(controller string) (lbc.GatewayNeeds, bool) {
	return lbc.GatewayNeedsOf(lbc.ParseVersion(controller))
}

// Shortfall lists the kinds that one version of the controller needs and the cluster does not serve.
type Shortfall struct {
	controller string
	// These are the kinds that are missing for ALB Gateways, for NLB Gateways and for the optional ListenerSets. Each
	// entry has the form "TCPRoute gateway.networking.k8s.io/v1".
	alb, nlb, listenerSets []string
}

// Lacks compares the controller's needs with the CRDs that the cluster will have when the pods start. crds must
// include both the Gateway API's and the chart's.
func Lacks(controller string, crds []CRD) Shortfall {
	needs, supported := gatewayNeeds(controller)
	if !supported {
		return Shortfall{}
	}
	unserved := func(kinds ...lbc.ServedKind) (names []string) {
		for _, k := range kinds {
			serves := func(crd CRD) bool {
				return crd.Spec.Group == k.Group && crd.Spec.Names.Kind == k.Kind && slices.Contains(crd.Spec.Versions, CRDVersion{k.Version, true})
			}
			if !slices.ContainsFunc(crds, serves) {
				names = append(names, k.Kind+" "+k.Group+"/"+k.Version)
			}
		}
		return names
	}
	listenerSet := lbc.ServedKind{Group: group, Version: "v1", Kind: "ListenerSet"}
	return Shortfall{controller, unserved(needs.ALBKinds()...), unserved(needs.NLBKinds()...), unserved(listenerSet)}
}

// Missing returns the kinds that are missing for either kind of Gateway.
func (s Shortfall) Missing() []string { return union(s.alb, s.nlb) }

// WatchedGateway is a Gateway in a namespace that the controller watches.
type WatchedGateway struct {
	// Name is namespace/name.
	Name       string
	Finalizers []string
}

// Refusal returns an error if the controller would stop serving any of the Gateways.
func (s Shortfall) Refusal(gateways []WatchedGateway) error {
	// The finalizer on a Gateway is the name of the controller that serves it.
	byFinalizer := map[string][]string{lbc.ALBGatewayController: s.alb, lbc.NLBGatewayController: s.nlb}
	var unserved []manifest.Ref
	var missing []string
	for _, gateway := range gateways {
		for _, finalizer := range gateway.Finalizers {
			if kinds := byFinalizer[finalizer]; len(kinds) > 0 {
				unserved, missing = append(unserved, manifest.Ref{Kind: "Gateway", Name: gateway.Name}), union(missing, kinds)
			}
		}
	}
	if len(unserved) == 0 {
		return nil
	}
	return fmt.Errorf("%s would switch its Gateway support off, and leave these unmanaged:%s\nIt needs CRDs that serve:%s",
		strings.TrimSpace("controller "+s.controller), manifest.Listed(unserved), s.explain(missing))
}

// Forced returns an error if one of the feature gates needs a CRD that is missing. gates are those that the
// controller's flags switch on.
func (s Shortfall) Forced(gates []string) error {
	needs := map[string][]string{lbc.GateALBGateways: s.alb, lbc.GateNLBGateways: s.nlb}
	// The controller watches ListenerSets only if ALB or NLB Gateways are on. They are on if another gate says so, or
	// if their CRDs are all there.
	if len(gates) > 1 || len(s.alb) == 0 || len(s.nlb) == 0 {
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
	return fmt.Errorf("featureGates: with %s on, the controller would crash or serve no Gateway, because the "+
		"cluster has no CRDs that serve:%s If this program makes them, put them in the component's dependsOn. Or remove the feature gate",
		strings.Join(unmet, " and "), s.explain(missing))
}

// explain lists the missing kinds, each on a line of its own, and then says how to get them.
func (s Shortfall) explain(missing []string) string {
	list := strings.Join(missing, "\n  ")
	var steps []string
	if needs, _ := gatewayNeeds(s.controller); strings.Contains(list, group) {
		steps = append(steps, fmt.Sprintf("Install the %s channel of Gateway API %s first, or set gatewayApi: {} to have it installed.",
			needs.Channel, needs.BuiltAgainst))
	}
	if strings.Contains(list, lbc.GatewayAWSGroup) {
		steps = append(steps, "Apply the chart's own CRDs first, or remove skipCrds.")
	}
	return "\n  " + list + "\n" + strings.Join(steps, " ")
}

func union(a, b []string) []string { return sets.List(sets.New(a...).Insert(b...)) }
