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

// Kubernetes goes on showing a failure until it tries again, which a kubelet puts off for up to five
// minutes and a ReplicaSet for up to seventeen. The cause may have been mended meanwhile with no change
// to the template, so a rollout has them try again now, and judges by what happens then.

// retryPeriod is how often a ReplicaSet whose pods are refused is made to try again.
const retryPeriod = 5 * time.Second

// replaceStuckPods deletes the new template's pods that were failing before this rollout began, and
// reports whether there were any. They serve nothing, and their ReplicaSet makes others.
func (w *watch) replaceStuckPods(ctx context.Context) (replaced bool, err error) {
	// Which pods are new is known only once their ReplicaSet is.
	if w.sawNewPods || w.state.set == nil {
		return false, nil
	}
	w.sawNewPods = true
	for _, pod := range w.state.Fresh {
		if !stuck(pod) {
			continue
		}
		w.Log.Info("replacing pod " + pod.Name + ", which was failing before this run")
		if err := w.Delete(ctx, manifest.CoreRef("Pod", pod.Namespace, pod.Name), pod.UID); err != nil {
			return false, err
		}
		replaced = true
	}
	return replaced, nil
}

// stuck reports whether the kubelet is backing off from a pod. One without a node is not: the
// scheduler tries again as soon as the cluster changes.
func stuck(pod *corev1.Pod) bool {
	_, needsAPerson := waitingPatience[podTrouble(pod).kind]
	return !Ready(pod) && (needsAPerson || restarts(pod) >= fewRestarts)
}

// retryRefusedPods clears the ReplicaSet's failure, at which it tries again at once. A mere nudge
// would not do: it keeps the message of its first failure, even when the cause is now another.
func (w *watch) retryRefusedPods(ctx context.Context) {
	set := w.state.set
	if set == nil || !slices.ContainsFunc(set.Status.Conditions, isRefusal) || time.Since(w.retried) < retryPeriod {
		return
	}
	w.retried = time.Now()
	// Only the status subresource takes a write of the conditions.
	status := replicaSets.Named(set.Namespace, set.Name+"/status")
	// If this fails, the ReplicaSet still tries again in its own time.
	_ = kube.Edit(ctx, w.Client, status, func(set *appsv1.ReplicaSet) error {
		set.Status.Conditions = slices.DeleteFunc(set.Status.Conditions, isRefusal)
		return nil
	})
}

func isRefusal(c appsv1.ReplicaSetCondition) bool {
	return c.Type == appsv1.ReplicaSetReplicaFailure && c.Status == corev1.ConditionTrue
}
