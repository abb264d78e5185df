package risk

import (
	"cmp"

	"k8s.io/apimachinery/pkg/api/meta"
)

// accepted is the condition of a ListenerSet or a route that its Gateway serves.
const accepted = "Accepted"

// listenerSet is a ListenerSet whose listeners are on its Gateway's load balancer.
type listenerSet struct {
	key
	gateway key
}

// ListenerSet adds a ListenerSet.
func (c *Change) ListenerSet(o *ListenerSet) {
	if o.DeletionTimestamp == nil && meta.IsStatusConditionTrue(o.Status.Conditions, accepted) {
		parent := key{cmp.Or(o.Spec.ParentRef.Namespace, o.Namespace), o.Spec.ParentRef.Name}
		c.gatewayAPI.listenerSets = append(c.gatewayAPI.listenerSets, listenerSet{keyOf(o.ObjectMeta), parent})
	}
}

// Route adds an HTTPRoute or a GRPCRoute.
func (c *Change) Route(o *Route) {
	weighted := false
	for _, rule := range o.Spec.Rules {
		weighted = weighted || len(rule.BackendRefs) > 1
	}
	for _, parent := range o.Status.Parents {
		ref := parent.ParentRef
		if weighted && cmp.Or(ref.Kind, kindGateway.Kind) == kindGateway.Kind && meta.IsStatusConditionTrue(parent.Conditions, accepted) {
			c.gatewayAPI.weightedRoutes[key{cmp.Or(ref.Namespace, o.Namespace), ref.Name}] = keyOf(o.ObjectMeta)
		}
	}
}

// judgeListenerSets lists those that the controller stops reading while it goes on with their
// Gateway. One whose Gateway is left alone keeps its listeners.
func (c *Change) judgeListenerSets() (findings []Finding) {
	first, last := c.stages[0], c.stages[len(c.stages)-1]
	for _, set := range c.gatewayAPI.listenerSets {
		g, hasBalancer := c.gatewayAPI.gateways[set.gateway]
		if !hasBalancer || c.planGateway(last, g).stuck != "" || last.misses(c.placeOf(g.subject)) != "" {
			continue
		}
		// A controller that ignores a ListenerSet leaves its status as it was, so that alone would mislead.
		if reason := last.ignores(set); reason != "" && first.ignores(set) == "" {
			findings = append(findings, Finding{
				Kind: kindListenerSet.Kind, Name: set.String(), Address: g.address,
				Fate: Deleted, Reason: reason + ", so its listeners are removed from the load balancer of Gateway " + g.String(),
			})
		}
	}
	return findings
}

func (s stage) ignores(set listenerSet) string {
	switch {
	case !s.on(listenerSets):
		return listenerSets + " is switched off"
	case !s.watches(set.namespace):
		return notWatched
	}
	return ""
}
