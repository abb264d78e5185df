package impact

import (
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/ownership"
)

// clash says why two controllers cannot run side by side, or returns "".
func clash(a, b Controller) string {
	watchedByA, watchedByB := a.Settings.Flags[lbc.FlagWatchNamespace], b.Settings.Flags[lbc.FlagWatchNamespace]
	switch {
	case watchedByA == "" || watchedByB == "" || watchedByA == watchedByB:
		return "both would serve the same Ingresses and Services, whatever their classes, and replace each other's load balancers"
	case a.Lease == b.Lease && a.Lease != manifest.Ref{}:
		return "they would share " + a.Lease.String() + ", so one of them would never lead"
	}
	return ""
}

func describeClash(other, why string) string {
	return fmt.Sprintf("watchNamespace: the cluster has another controller, %s, and %s.\n%s", other, why, ownership.TwoControllersAdvice)
}

// clashes describes the clashes with other controllers that the change would add, and those that exist already.
// A controller that is scaled to 0 clashes with none.
func (a Assessment) clashes() (added, existing []string) {
	for _, d := range a.Others {
		other := Controller{}.WithPods(d)
		why := clash(a.After, other)
		switch text := describeClash("Deployment "+d.Namespace+"/"+d.Name, why); {
		case why == "" || d.Spec.Replicas != nil && *d.Spec.Replicas == 0:
		case a.Install.Running != nil && clash(a.Before, other) != "":
			existing = append(existing, text)
		default:
			added = append(added, text)
		}
	}
	return added, existing
}

// CheckNeighbours refuses to begin a clash. One that exists already is only a notice, since a
// refusal would keep this controller from being repaired or its certificate from being renewed.
func (a Assessment) CheckNeighbours() error {
	if added, _ := a.clashes(); len(added) > 0 {
		return errors.New(strings.Join(added, "\n"))
	}
	return nil
}

// Newcomers are the controllers of one program that are not in their cluster yet, where Assess would find them.
type Newcomers struct {
	mutex sync.Mutex
	all   []newcomer
}

type newcomer struct {
	cluster, owner string
	Controller
}

// Add refuses a new controller that would clash with another new one. owner is its component's URN.
func (n *Newcomers) Add(cluster, owner string, c Controller) error {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	for _, other := range n.all {
		if why := clash(c, other.Controller); why != "" && other.cluster == cluster && other.owner != owner {
			return errors.New(describeClash(ownership.Describe(other.owner), why))
		}
	}
	n.all = append(n.all, newcomer{cluster, owner, c})
	return nil
}
