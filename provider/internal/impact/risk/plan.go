package risk

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
)

// plan is what the controller does with one object at one stage. An empty field is not known.
type plan struct {
	// unmanaged says why the controller leaves the load balancer as it is. The rest then has no effect.
	unmanaged string
	// elsewhere means that it is unmanaged only because the controller looks in another region or VPC.
	elsewhere bool
	// deleted says why the controller takes the load balancer from the object.
	deleted string

	group, scheme, frontendScheme string
	targets                       []targetGroup
	// retargeted says why the target groups are replaced although their types stay.
	retargeted string
}

type targetGroup struct {
	service    key
	targetType string
}

func (c *Change) planFor(o *object, s stage, groups map[string]group) (p plan) {
	switch o.kind {
	case kindIngress:
		p = c.planIngress(o, s, groups)
	case kindService:
		p = c.planService(o, s)
	case kindGateway:
		p = c.planGateway(o, s)
	case kindListenerSet:
		return c.planListenerSet(o, s)
	default:
		return s.planScope(lbc.Request{Kind: o.kind, Namespace: o.Namespace})
	}
	if p.unmanaged == "" {
		p.unmanaged = c.looksElsewhere(o, s)
		p.elsewhere = p.unmanaged != ""
	}
	return p
}

// planScope returns a plan that is empty if the controller serves the object.
func (s stage) planScope(r lbc.Request) plan {
	reason, otherClass := s.Skips(r)
	if otherClass {
		return plan{deleted: reason}
	}
	return plan{unmanaged: reason}
}

// judge compares what an object has with its plans, one for each stage. A deletion or a replacement
// counts at any stage, and being unmanaged only at the last. The reason is empty if nothing is lost.
func (c *Change) judge(o *object, plans []plan) (fate Fate, reason string) {
	old, last := plans[0], plans[len(plans)-1]
	if c.pods == Absent {
		old = plan{unmanaged: "no controller runs"}
	}
	oldIsApplied := c.pods == Serving && old.unmanaged == ""
	// If running pods disown an object and it still has a load balancer, that is another install's.
	disowned := oldIsApplied && old.deleted != ""
	applied := slices.DeleteFunc(plans[1:], func(p plan) bool { return p.unmanaged != "" || disowned && p.deleted != "" })
	actual, otherCluster := c.observe(o, old)

	for _, p := range applied {
		if p.deleted != "" && last.deleted != "" {
			return Deleted, p.deleted
		}
	}
	if otherCluster && !oldIsApplied && len(applied) > 0 {
		return Replaced, fmt.Sprintf("its load balancer was made under another cluster name than %q, and will be left behind", c.clusterName)
	}
	for _, p := range applied {
		if reason := actual.replacedBy(p); reason != "" {
			if last.unmanaged == "" && actual.replacedBy(last) == "" {
				reason += " until the pods have rolled; change the controller's values first, and its classes in a second update"
			}
			return Replaced, reason
		}
	}
	// A controller that looks in the wrong place still handles the object, and would let it be deleted
	// without its load balancer. So that is reported unless running pods already do the same.
	newlyMisplaced := last.elsewhere && (c.pods != Serving || old.unmanaged != last.unmanaged)
	if last.unmanaged != "" && !disowned && (old.unmanaged == "" || newlyMisplaced) {
		return Unmanaged, last.unmanaged
	}
	for _, p := range applied {
		reason = cmp.Or(reason, actual.retargetedBy(p))
		if oldIsApplied {
			// The bindings of a group do not say which member has which type of target group.
			reason = cmp.Or(reason, old.retargetedBy(p))
		}
	}
	return TargetGroupsReplaced, reason
}

// replacedBy says why the next plan needs another load balancer, or returns "".
func (p plan) replacedBy(next plan) string {
	switch {
	case next.deleted != "":
		return next.deleted
	case differ(p.group, next.group):
		return "its group changes"
	case differ(p.scheme, next.scheme):
		return "its scheme becomes " + next.scheme
	case differ(p.frontendScheme, next.frontendScheme):
		return "the scheme of its frontend NLB becomes " + next.frontendScheme
	}
	return ""
}

// retargetedBy looks for a Service that has target groups, but none of the type that the next plan wants.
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
