package risk

import (
	"cmp"
	"fmt"
	"slices"
)

const (
	ip       = "ip"
	instance = "instance"

	notWatched = "its namespace is not watched"
)

// plan is what the controller wants for one object at one stage. A field that is empty is not known.
type plan struct {
	// stuck says why the controller leaves the load balancer as it is.
	stuck string
	// elsewhere means that it is stuck only because it looks in another region or VPC.
	elsewhere bool
	// fails says why the controller stops at the listeners, having dealt with the load balancer and
	// the target groups.
	fails string
	// dropped says why the controller takes the load balancer from the object.
	dropped string
	// ofOtherCluster means that the load balancer was made under another cluster name.
	ofOtherCluster bool

	group, scheme, frontendScheme string
	targets                       []targetGroup
	// retargeted says why the target groups are replaced although their types stay.
	retargeted string
}

type targetGroup struct {
	service    key
	targetType string
}

// predict returns the object's finding, if it has one.
func (c *Change) predict(o subject, planAt func(i int, s stage) plan) []Finding {
	if o.address == "" {
		return nil
	}
	plans, home := make([]plan, len(c.stages)), c.placeOf(o)
	for i, s := range c.stages {
		plans[i] = planAt(i, s)
		if reason := s.misses(home); reason != "" && plans[i].stuck == "" {
			plans[i].stuck, plans[i].elsewhere = reason, true
		}
	}
	if c.pods != Serving || plans[0].stuck != "" {
		plans[0] = c.actual(o, plans[0])
	}
	fate, reason := c.judge(plans)
	if reason == "" {
		return nil
	}
	return []Finding{{Kind: o.kind.Kind, Name: o.String(), Address: o.address, Fate: fate, Reason: reason}}
}

// judge compares an object's plans, one for each stage. What is destroyed at any stage stays
// destroyed, while being stuck counts only if it lasts. The reason is empty if nothing happens.
func (c *Change) judge(plans []plan) (fate Fate, reason string) {
	first, last := plans[0], plans[len(plans)-1]
	if first.dropped != "" {
		return 0, ""
	}
	acted := slices.DeleteFunc(slices.Clone(plans[1:]), func(p plan) bool { return p.stuck != "" })
	if i := slices.IndexFunc(acted, func(p plan) bool { return p.dropped != "" }); i >= 0 && last.dropped != "" {
		return Deleted, acted[i].dropped
	}
	if first.ofOtherCluster && len(acted) > 0 {
		return Replaced, fmt.Sprintf("its load balancer was made under another cluster name than %q, and will be left behind", c.clusterName)
	}
	for _, p := range acted {
		switch reason := first.replacedBy(p); {
		case reason == "":
		case last.stuck == "" && first.replacedBy(last) == "":
			return Replaced, reason + " until the pods have rolled; change the controller's values first, and its classes in a second update"
		default:
			return Replaced, reason
		}
	}
	if reason := c.abandons(first, last); reason != "" {
		return Unmanaged, reason
	}
	for _, p := range acted {
		if reason := first.retargetedBy(p); reason != "" {
			return TargetGroupsReplaced, reason
		}
	}
	return 0, ""
}

// abandons says why the object ends unmanaged, unless it was so already.
func (c *Change) abandons(first, last plan) string {
	// A controller that looks in the wrong place still takes the object on, and would let it be
	// deleted without its load balancer. So that counts unless pods are doing the very same now.
	if last.elsewhere && (c.pods != Serving || first.stuck != last.stuck) {
		return last.stuck
	}
	if first.stuck != "" {
		return ""
	}
	if first.fails != "" {
		return last.stuck
	}
	return cmp.Or(last.stuck, last.fails)
}

func (p plan) replacedBy(next plan) string {
	switch {
	case next.dropped != "":
		return next.dropped
	case differ(p.group, next.group):
		return "its group changes"
	case differ(p.scheme, next.scheme):
		return "its scheme becomes " + next.scheme
	case differ(p.frontendScheme, next.frontendScheme):
		return "the scheme of its frontend NLB becomes " + next.frontendScheme
	}
	return ""
}

// retargetedBy looks for a Service that has target groups, and none of the type that it is to have.
func (p plan) retargetedBy(next plan) string {
	for _, wanted := range next.targets {
		hasGroups := slices.ContainsFunc(p.targets, func(g targetGroup) bool { return g.service == wanted.service })
		if hasGroups && !slices.Contains(p.targets, wanted) {
			return "its target type becomes " + wanted.targetType
		}
	}
	return next.retargeted
}

// differ reports whether two values are both known, and are not the same.
func differ(a, b string) bool { return a != "" && b != "" && a != b }
