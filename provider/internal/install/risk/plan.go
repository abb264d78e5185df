package risk

import "slices"

const (
	ip       = "ip"
	instance = "instance"

	notWatched = "its namespace is not watched"
)

// plan is what the controller wants for one object at one stage. A field that is empty is not known.
type plan struct {
	// stuck says why the controller leaves the load balancer as it is.
	stuck string
	// dropped says why the controller takes the load balancer from the object.
	dropped string

	group, scheme, frontendScheme string
	// targets has the target type of each backend.
	targets []string
}

// judge compares an object's plans, one for each stage. What is destroyed at any stage stays
// destroyed, while being stuck counts only if it lasts. The reason is empty if nothing happens.
func judge(plans []plan) (fate Fate, reason string) {
	first, last := plans[0], plans[len(plans)-1]
	if first.dropped != "" {
		return 0, ""
	}
	acted := slices.DeleteFunc(slices.Clone(plans[1:]), func(p plan) bool { return p.stuck != "" })
	if i := slices.IndexFunc(acted, func(p plan) bool { return p.dropped != "" }); i >= 0 && last.dropped != "" {
		return Deleted, acted[i].dropped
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
	if first.stuck == "" && last.stuck != "" {
		return Unmanaged, last.stuck
	}
	for _, p := range acted {
		for i := range min(len(first.targets), len(p.targets)) {
			if first.targets[i] != p.targets[i] {
				return TargetGroupsReplaced, "its target type becomes " + p.targets[i]
			}
		}
	}
	return 0, ""
}

func (p plan) replacedBy(next plan) string {
	differ := func(a, b string) bool { return a != "" && b != "" && a != b }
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
