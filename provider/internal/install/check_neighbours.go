package install

import (
	"errors"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// separate is the one way to run two controllers. Each serves every IngressClass that names the
// controller, whatever its own is called.
const separate = "To run two controllers, give each its own watchNamespace, and install this one in another namespace, " +
	"with its own releaseName, ingressClass and values.nameOverride"

// clash says why two controllers cannot run side by side, or returns "".
func clash(a, b Outcome) string {
	watchedByA, watchedByB := a.Settings.Flags[lbc.FlagWatchNamespace], b.Settings.Flags[lbc.FlagWatchNamespace]
	switch {
	case watchedByA == "" || watchedByB == "" || watchedByA == watchedByB:
		return "both would serve the same Ingresses and Services, whatever their classes, and replace each other's load balancers"
	case a.Lease == b.Lease && a.Lease != manifest.Ref{}:
		return "they would share " + a.Lease.String() + ", so one of them would never lead"
	}
	return ""
}

// neighbours describes the controllers that this one will clash with: those that it does not clash
// with yet, and those that it does. One that is scaled to 0 clashes with none.
func (s situation) neighbours() (added, standing []string) {
	before, after := s.present(), s.outcome()
	for _, other := range s.otherControllers() {
		why := clash(after, OutcomeOf(other))
		switch {
		case why == "" || scaledToZero(other):
		case s.cluster.Running != nil && clash(before, OutcomeOf(other)) != "":
			standing = append(standing, besides("Deployment "+other.Namespace+"/"+other.Name, why))
		default:
			added = append(added, besides("Deployment "+other.Namespace+"/"+other.Name, why))
		}
	}
	return added, standing
}

func scaledToZero(d *appsv1.Deployment) bool { return d.Spec.Replicas != nil && *d.Spec.Replicas == 0 }

func besides(other, why string) string {
	return fmt.Sprintf("watchNamespace: the cluster has another controller, %s, and %s.\n%s", other, why, separate)
}

// checkNeighbours refuses to begin a clash. One that is there already is only a notice, since a
// refusal would keep this controller from being mended or renewed.
func (s situation) checkNeighbours() error {
	added, _ := s.neighbours()
	var refusals []error
	for _, text := range added {
		refusals = append(refusals, errors.New(text))
	}
	return errors.Join(refusals...)
}
