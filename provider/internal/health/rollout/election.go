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
// its name in the Lease, so only a renewal that happens between two readings proves that there is a leader.
// The times in the Lease come from the holder's clock, and are compared only with other times from that clock.

const (
	// minHoldTime is how long a pod must have held the Lease before its renewals count. The first renewal
	// follows within milliseconds, so even a leader that crashes at once makes it.
	minHoldTime = lbc.RenewalPeriod / 2
	// renewalValidity is how long a renewal that has been seen proves that there is still a leader.
	renewalValidity = lbc.RenewalPeriod + time.Second
)

// A reading is what the Lease said at one poll. If the Lease is missing or free, holder is "".
type reading struct {
	holder            string
	acquired, renewed time.Time
	// oldPods says that an old pod may have been running then.
	oldPods bool
	// taken is when the Lease was read, by this machine's clock.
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
	return r.holder != "" && r.holder == earlier.holder && r.renewed.After(earlier.renewed) && r.renewed.Sub(r.acquired) >= minHoldTime
}

// election remembers what the polls have found in the Lease.
type election struct {
	last reading
	// lastProof is when a new pod was last seen to have renewed the Lease, by this machine's clock.
	lastProof time.Time
	// rival names a pod that renews the Lease and does not belong to the Deployment, or is "".
	rival string
	// pods has each pod of the Deployment as it was last seen, by its name.
	pods map[string]*corev1.Pod
}

// leaseOf returns the Lease of a Deployment's pods, and false if there is none to follow.
func leaseOf(d *appsv1.Deployment) (manifest.Ref, bool) {
	namespace, name, elects := lbc.LeaseOf(manifest.PodFlags(d.Spec.Template.Spec), d.Namespace)
	// Only the kubelet knows what $(VARIABLE) stands for.
	known := !strings.Contains(namespace+name, "$(")
	return manifest.LeaseRef(namespace, name), elects && known
}

// note reads the Lease. Read state before the call, so that a pod which state lacks was gone when the Lease was read.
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
		e.lastProof, e.rival = time.Time{}, ""
	}
	e.releaseLease(ctx, c, ref, state)
	if !e.last.renews(earlier) {
		return nil
	}

	if named(state.Fresh, e.host()) == nil {
		// The holder's host name need not be a pod's name, so the holder may be an old pod for as long as one runs.
		if earlier.oldPods || e.last.oldPods {
			return nil
		}
		if e.rival, err = findPod(ctx, c, e.host(), state.Deployment.Namespace, ref.Namespace); e.rival != "" || err != nil {
			return err
		}
	}
	e.lastProof = time.Now()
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
	return time.Since(e.lastProof) < renewalValidity && slices.ContainsFunc(candidates, Ready)
}

func named(pods []*corev1.Pod, name string) *corev1.Pod {
	if i := slices.IndexFunc(pods, func(pod *corev1.Pod) bool { return pod.Name == name }); i >= 0 {
		return pods[i]
	}
	return nil
}

// findPod describes the pod of that name in one of the namespaces, or returns "" if there is none.
func findPod(ctx context.Context, c *kube.Client, name string, namespaces ...string) (string, error) {
	if len(validation.IsDNS1123Subdomain(name)) > 0 {
		return "", nil
	}
	for _, namespace := range slices.Compact(namespaces) {
		ref := manifest.CoreRef("Pod", namespace, name)
		if pod, err := kube.Get[kube.Meta](ctx, c, ref); pod != nil || err != nil {
			return ref.String(), err
		}
	}
	return "", nil
}
