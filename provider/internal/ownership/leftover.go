package ownership

import (
	"context"
	"slices"
	"time"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

const leftoverTimeout = time.Minute

// Vital reports whether admission or a load balancer would suffer if the object were away for a
// moment. Pods keep a Secret or a ConfigMap that they have mounted.
func Vital(ref manifest.Ref) bool {
	return !slices.Contains([]string{manifest.KindSecret, "ConfigMap", "PodDisruptionBudget", "HorizontalPodAutoscaler", "ServiceMonitor"}, ref.Kind)
}

// ClearLeftover deletes an object that stands in the way of its own create, which from 4.29 the
// Kubernetes provider refuses. It returns false for one that something may rely on.
func ClearLeftover(ctx context.Context, c *kube.Client, id string, ref manifest.Ref) (bool, error) {
	o, err := kube.Get[kube.Meta](ctx, c, ref)
	if o == nil {
		return err == nil, err
	}
	records, err := Read(ctx, c)
	if err != nil || !expendable(records.ByID(id), ref, o) {
		return false, err
	}
	if err = c.Delete(ctx, ref, o.UID); err == nil {
		err = c.WaitGone(ctx, leftoverTimeout, ref)
	}
	return err == nil, err
}

// expendable holds for what awslbc made but Pulumi never recorded, because the reply was lost or
// the run was killed, and for what is being replaced and can be spared. It never holds for a
// namespace, in which others may have put things.
func expendable(r *Record, ref manifest.Ref, o *kube.Meta) bool {
	switch {
	case r == nil || !manifest.Ours(o) || ref.Kind == manifest.KindNamespace:
		return false
	case !Vital(ref):
		return true
	}
	e := r.Entry(ref)
	return e != nil && e.UID != o.UID
}
