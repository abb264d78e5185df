package teardown

import (
	"context"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/health/rollout"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/ownership"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/parallel"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/retry"
)

// StopTimeout is the longest wait for the pods of a Deployment that has been deleted.
const StopTimeout = 90 * time.Second

// PodWait says how to wait for a Deployment's pods.
type PodWait struct {
	Timeout time.Duration
	// Staying is the install that goes on running, or nil at a teardown.
	Staying *manifest.Install
}

// Remove deletes objects one phase after another, beginning with the last phase.
func Remove(ctx context.Context, c *kube.Client, removals []ownership.Removal, wait PodWait) (err error) {
	for phase := manifest.PhaseWebhooks; phase >= manifest.PhaseFoundation && err == nil; phase-- {
		ofPhase := slices.DeleteFunc(slices.Clone(removals), func(r ownership.Removal) bool { return r.Phase() != phase })
		err = parallel.Each(ofPhase, func(r ownership.Removal) error {
			switch err := remove(ctx, c, r); {
			case err != nil:
				return err
			case phase == manifest.PhaseWebhooks:
				return retry.Sleep(ctx, kube.PropagationDelay)
			case phase == manifest.PhaseDeployment:
				return wait.awaitPods(ctx, c, r)
			}
			return nil
		})
	}
	return err
}

func remove(ctx context.Context, c *kube.Client, r ownership.Removal) error {
	if !r.Shared {
		return c.Delete(ctx, r.Ref, r.UID)
	}
	// Applying no fields gives up those that awslbc has set.
	return c.Apply(ctx, r.Ref, kube.Meta{
		TypeMeta:   metav1.TypeMeta{APIVersion: r.APIVersion, Kind: r.Kind},
		ObjectMeta: metav1.ObjectMeta{Name: r.Name},
	})
}

// awaitPods holds back the pods' permissions until they have stopped. The time counts from the
// first delete, so the gates that follow do not wait again.
func (w PodWait) awaitPods(ctx context.Context, c *kube.Client, deployment ownership.Removal) error {
	timeout := w.Timeout
	if deployment.Since != nil {
		timeout -= max(0, time.Since(deployment.Since.Time))
	}
	if timeout <= 0 {
		return nil
	}

	var err error
	if w.Staying != nil {
		err = rollout.AwaitRetired(ctx, c, *w.Staying, deployment.Ref, timeout)
	} else {
		err = c.WaitGone(ctx, timeout, deployment.Ref)
	}
	if kube.TimedOut(err) {
		c.Log.Warn(err.Error() + "; going on, since a lost node or a finalizer may hold it for good")
		return nil
	}
	return err
}
