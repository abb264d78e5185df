package rollout

import (
	"context"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// Kubernetes goes on showing a failure until its next attempt, which a kubelet delays for up to five minutes
// and a ReplicaSet for up to seventeen. The cause may have been fixed meanwhile, with no change to the pod
// template. So a rollout makes them try again now, and judges the result of that attempt.

// retryPeriod is how often a ReplicaSet whose pods are refused is made to try again.
const retryPeriod = 5 * time.Second

// replaceStuckPods deletes the new template's pods that were failing before this rollout began, and
// reports whether there were any. They serve nothing, and their ReplicaSet makes others.
func (w *watch) replaceStuckPods(ctx context.Context) (replaced bool, err error) {
	// The new pods can be told from the old only once the new ReplicaSet is known.
	if w.sawNewPods || w.state.set == nil {
		return false, nil
	}
	w.sawNewPods = true
	for _, pod := range w.state.Fresh {
		// A pod without a node is not backing off: the scheduler tries again as soon as the cluster changes.
		_, backingOff := waitingTimeouts[podTrouble(pod).kind]
		if !Ready(pod) && (backingOff || restarts(pod) >= fewRestarts) {
			w.Log.Info("replacing pod " + pod.Name + ", which was failing before this run")
			if err := w.Delete(ctx, manifest.CoreRef("Pod", pod.Namespace, pod.Name), pod.UID); err != nil {
				return false, err
			}
			replaced = true
		}
	}
	return replaced, nil
}

// retryRefusedPods clears the ReplicaSet's failure condition, which makes the ReplicaSet try again at once.
// After any other edit it would keep the message of its first failure, even if the cause has changed.
func (w *watch) retryRefusedPods(ctx context.Context) {
	if w.trouble.kind != podsRefused || time.Since(w.retried) < retryPeriod {
		return
	}
	w.retried = time.Now()
	// Only the status subresource takes a write of the conditions.
	status := replicaSets.Named(w.in.Namespace, w.state.set.Name+"/status")
	// If this fails, the ReplicaSet still tries again in its own time.
	_ = kube.Edit(ctx, w.Client, status, func(set *appsv1.ReplicaSet) error {
		set.Status.Conditions = slices.DeleteFunc(set.Status.Conditions, isRefusal)
		return nil
	})
}

func isRefusal(c appsv1.ReplicaSetCondition) bool {
	return c.Type == appsv1.ReplicaSetReplicaFailure && c.Status == corev1.ConditionTrue
}
