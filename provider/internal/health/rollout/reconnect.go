package rollout

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/health/webhook"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/retry"
)

// An API server goes on using its connection to a pod that has left the Service, so an API request can
// fail if it reaches that pod just as the pod stops (kubernetes/kubernetes#127335). The API server caches
// its connections by caBundle. So a comment that is added to the bundle during the pod's preStop sleep
// makes the API server dial again. A run that is killed leaves only that comment behind.

// reconnect moves the API servers off the old pods that have left the Service since the last poll.
func (w *watch) reconnect(ctx context.Context) error {
	// With no pod to move to, an open connection is better than none.
	if len(w.state.serving) == 0 {
		return nil
	}
	before := w.removed
	w.removed = sets.New[string]()
	for _, pod := range w.state.Old {
		w.removed.Insert(pod.Name)
	}
	if before.IsSuperset(w.removed.Delete(w.state.serving...)) {
		return nil
	}
	w.marked = true
	// Use a new word each time: with a caBundle that it has seen before, an API server would reuse that bundle's connections.
	return w.mark(ctx, rand.Text())
}

// AwaitRetired waits until a deleted Deployment, which the install had under an earlier name, is
// gone, and moves the API servers and the Lease off its pods meanwhile.
func AwaitRetired(ctx context.Context, c *kube.Client, in manifest.Install, retired manifest.Ref, timeout time.Duration) error {
	w := watch{Client: c, in: in}
	err := c.Wait(ctx, timeout, func() (string, error) {
		live, err := kube.Get[kube.Meta](ctx, c, retired)
		if err != nil {
			return "", err
		}
		if w.state, err = Observe(ctx, c, in.Names); err != nil {
			return "", err
		}
		// Read the Lease also in the last poll, which may be the first to find the holder gone.
		if err := w.election.note(ctx, c, w.state); err != nil || live == nil {
			return "", err
		}
		return retired.String() + " to be deleted", w.reconnect(ctx)
	})
	return errors.Join(err, w.mark(ctx, ""))
}

// mark puts a comment with the word in each caBundle. The word "" removes the comment once the old pods
// are gone, also one that a killed run has left.
func (w *watch) mark(ctx context.Context, word string) error {
	if w.marked {
		// Wait until the API servers have the new endpoints. Otherwise one might dial the old pod again, or reuse a closed connection.
		if err := retry.Sleep(ctx, kube.PropagationDelay); err != nil {
			return err
		}
	}
	return webhook.EditAll(ctx, w.Client, w.in, func(config *webhook.Config) { webhook.Mark(config, w.in.Service, word) })
}
