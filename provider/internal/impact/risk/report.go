package risk

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/allow"
)

// Consent is the entry of the input allow that accepts a report.
const Consent = allow.Replacement

// shownPerFate limits each fate on its own, so that a long list of one fate cannot hide another.
const shownPerFate = 20

// Fate is what happens to an object's load balancer.
type Fate int

// The fates, worst first.
const (
	Deleted Fate = iota
	// Replaced means that the DNS name changes.
	Replaced
	// Unmanaged means that the load balancer stays, but no longer follows the object.
	Unmanaged
	TargetGroupsReplaced
)

func (f Fate) String() string {
	return [...]string{"deleted", "replaced", "left unmanaged", "target groups replaced"}[f]
}

// Finding is one object that the change affects.
type Finding struct {
	// Name is namespace/name, and Address the DNS name, or a binding's target group.
	Kind, Name, Address string
	Fate                Fate
	Reason              string
}

func (f Finding) String() string {
	return fmt.Sprintf("%s %s (%s): %s, because %s", f.Kind, f.Name, f.Address, f.Fate, f.Reason)
}

func (f Finding) compare(other Finding) int {
	return cmp.Or(cmp.Compare(f.Fate, other.Fate), cmp.Compare(f.Kind, other.Kind), cmp.Compare(f.Name, other.Name))
}

// Report is the prediction for a change.
type Report struct {
	// Causes describe the settings that change.
	Causes []string
	// Findings are sorted, worst first.
	Findings []Finding
}

// String is empty when there are no findings.
func (r Report) String() string {
	if len(r.Findings) == 0 {
		return ""
	}
	lines := []string{"this update affects load balancers:"}
	for fate := range TargetGroupsReplaced + 1 {
		count := 0
		for _, f := range r.Findings {
			if f.Fate != fate {
				continue
			}
			if count++; count <= shownPerFate {
				lines = append(lines, "  "+f.String())
			}
		}
		if count > shownPerFate {
			lines = append(lines, fmt.Sprintf("  and %d more: %s", count-shownPerFate, fate))
		}
	}
	return strings.Join(lines, "\n") + "\nwhat changes:\n  " + strings.Join(r.Causes, "\n  ")
}
