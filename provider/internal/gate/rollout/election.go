package rollout

import (
	"context"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// Every pod answers the webhooks, but only the holder of the Lease reconciles. A pod that dies leaves
// its name in the Lease, so only a renewal that happens between two readings is proof of a leader.
// The times in the Lease are by the holder's clock, and are compared only with others by that clock.

const (
	// shortestTenure is how long after it took the Lease a holder's renewals begin to count. Its first
	// follows within milliseconds, and so comes even from a leader that crashes at once.
	shortestTenure = lbc.RenewalPeriod / 2
	// recently is how long a renewal that has been seen still speaks for the present.
	recently = lbc.RenewalPeriod + time.Second
)

// A reading is what the Lease said at one poll. That of a Lease which is missing or free has no holder.
type reading struct {
	holder            string
	acquired, renewed time.Time
	// oldPods says that an old pod may have been running then.
	oldPods bool
	// taken is by this machine's clock.
	taken time.Time
}

func readingOf(lease *coordinationv1.Lease) reading {
	if lease == nil || lease.Spec.HolderIdentity == nil || lease.Spec.AcquireTime == nil || lease.Spec.RenewTime == nil {
		return reading{}
	}
	return reading{holder: *lease.Spec.HolderIdentity, acquired: lease.Spec.AcquireTime.Time, renewed: lease.Spec.RenewTime.Time}
}

// renews reports whether the holder has renewed the Lease since an earlier reading.
func (r reading) renews(earlier reading) bool {
	return r.holder != "" && r.holder == earlier.holder && r.renewed.After(earlier.renewed) && r.renewed.Sub(r.acquired) >= shortestTenure
}

// election remembers what the polls have found in the Lease.
type election struct {
	last reading
	// lastProof is when a new pod was last seen to have renewed the Lease, by this machine's clock.
	lastProof time.Time
	// rival is a pod that renews the Lease and is none of the Deployment's, if there is one.
	rival manifest.Ref
	// pods has each pod of the Deployment as it was last seen, by its name.
	pods map[string]*corev1.Pod
}

// leaseOf returns the Lease of a Deployment's pods, and false if there is none to follow.
func leaseOf(d *appsv1.Deployment) (manifest.Ref, bool) {
	namespace, name, elects := lbc.LeaseOf(manifest.PodFlags(d.Spec.Template.Spec), d.Namespace)
	// Only the kubelet knows what $(VARIABLE) stands for.
	known := !strings.Contains(namespace+name, "$(")
	return manifest.Ref{APIVersion: "coordination.k8s.io/v1", Kind: "Lease", Namespace: namespace, Name: name}, elects && known
}

// note reads the Lease. state must have been read first, so that a pod that it lacks was gone by now.
func (e *election) note(ctx context.Context, c *kube.Client, state State) error {
	ref, elects := leaseOf(state.Deployment)
	if !elects {
		return nil
	}
	lease, err := kube.Get[coordinationv1.Lease](ctx, c, ref)
	if err != nil {
		return err
	}
	earlier := e.last
	e.last = readingOf(lease)
	e.last.oldPods, e.last.taken = len(state.Old) > 0, time.Now()
	if e.last.holder != earlier.holder {
		e.lastProof, e.rival = time.Time{}, manifest.Ref{}
	}
	e.handOver(ctx, c, ref, state)
	if !e.last.renews(earlier) {
		return nil
	}

	if named(state.Fresh, e.host()) != nil {
		e.lastProof = time.Now()
		return nil
	}
	// The host name need not be a pod's name, so it takes the old pods' absence to rule them out.
	if earlier.oldPods || e.last.oldPods {
		return nil
	}
	if e.rival, err = findPod(ctx, c, e.host(), state.Deployment.Namespace, ref.Namespace); err != nil {
		return err
	}
	if e.rival.Name == "" {
		e.lastProof = time.Now()
	}
	return nil
}

func (e *election) host() string { return lbc.HostOfHolder(e.last.holder) }

// won reports whether a new pod has renewed the Lease just now, and has not crashed since.
func (e *election) won(state State) bool {
	candidates := state.Fresh
	if holder := named(state.Fresh, e.host()); holder != nil {
		candidates = []*corev1.Pod{holder}
	} else if len(state.Old) > 0 {
		return false
	}
	return time.Since(e.lastProof) < recently && slices.ContainsFunc(candidates, Ready)
}

func named(pods []*corev1.Pod, name string) *corev1.Pod {
	if i := slices.IndexFunc(pods, func(pod *corev1.Pod) bool { return pod.Name == name }); i >= 0 {
		return pods[i]
	}
	return nil
}

// findPod returns the pod of that name in one of the namespaces, or the zero Ref.
func findPod(ctx context.Context, c *kube.Client, name string, namespaces ...string) (manifest.Ref, error) {
	if len(validation.IsDNS1123Subdomain(name)) > 0 {
		return manifest.Ref{}, nil
	}
	for _, namespace := range slices.Compact(namespaces) {
		ref := manifest.CoreRef("Pod", namespace, name)
		if pod, err := kube.Get[kube.Meta](ctx, c, ref); pod != nil || err != nil {
			return ref, err
		}
	}
	return manifest.Ref{}, nil
}
