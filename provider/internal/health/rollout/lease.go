package rollout

import (
	"context"
	"slices"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// The controller does not give up its Lease when it stops, so nothing reconciles until that has lapsed.
// Freeing it sooner is safe only if the holder's process has ended, or two pods would lead at once.
// That its pod is gone is no proof, since a forced delete removes a pod that still runs. The kubelet's
// report of the container's end is. Without that report the Lease is left to lapse.

// releaseLease frees the Lease if its holder is a pod of this rollout that has stopped.
func (e *election) releaseLease(ctx context.Context, c *kube.Client, ref manifest.Ref, state State) {
	if e.pods == nil {
		e.pods = map[string]*corev1.Pod{}
	}
	live := slices.Concat(state.Fresh, state.Old)
	for _, pod := range live {
		e.pods[pod.Name] = pod
	}
	holder := e.pods[e.host()]
	if holder == nil || named(live, holder.Name) != nil {
		return
	}
	// The pod's story is over, so one look at it is enough.
	delete(e.pods, holder.Name)

	ended := func(pod *corev1.Pod) bool { return pod.UID == holder.UID && endedSince(pod, e.last.renewed) }
	// The kubelet removes a pod so soon after that report that a poll seldom sees it.
	if !ended(holder) && !kube.EverWas(ctx, c, manifest.CoreRef("Pod", holder.Namespace, holder.Name), holder.ResourceVersion, ended) {
		return
	}
	// The write holds only for the version that Edit has read. If it fails, the Lease lapses as usual.
	_ = kube.Edit(ctx, c, ref, func(lease *coordinationv1.Lease) error {
		if now := readingOf(lease); now.holder == e.last.holder && now.renewed.Equal(e.last.renewed) {
			lease.Spec.HolderIdentity = new("")
		}
		return nil
	})
}

// endedSince reports whether the kubelet has seen the pod's controller exit after a time on its node's
// clock. An exit before the last renewal is that of an earlier process, not the holder's.
func endedSince(pod *corev1.Pod, renewed time.Time) bool {
	controller := manifest.PodContainer(pod.Spec).Name
	return slices.ContainsFunc(pod.Status.ContainerStatuses, func(container corev1.ContainerStatus) bool {
		end := container.State.Terminated
		// With this reason the kubelet says only that it has lost track of the container.
		if container.Name != controller || end == nil || end.Reason == "ContainerStatusUnknown" {
			return false
		}
		// A status has whole seconds.
		return !end.FinishedAt.Time.Before(renewed.Truncate(time.Second))
	})
}
