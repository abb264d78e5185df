package rollout

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"time"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/gate/webhook"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/retry"
)

// An API server goes on using its connection to a pod that has left the Service, and refuses a
// request that it sends just as that pod stops (kubernetes/kubernetes#127335). It keeps its
// connections by caBundle, so a comment added to the bundle during the pod's preStop sleep makes it
// dial again. A run that is killed leaves only that comment behind.

// reconnect moves the API servers off the old pods that have left the Service since the last poll.
func (w *watch) reconnect(ctx context.Context) error {
	// With no pod to move to, an open connection is better than none.
	if len(w.state.serving) == 0 {
		return nil
	}
	before := w.left
	w.left = nil
	for _, pod := range w.state.Old {
		if !slices.Contains(w.state.serving, pod.Name) {
			w.left = append(w.left, pod.Name)
		}
	}
	if !slices.ContainsFunc(w.left, func(name string) bool { return !slices.Contains(before, name) }) {
		return nil
	}
	w.marked = true
	// A mark that was used before would bring back its connections.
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
		// The last poll must read the Lease too: it may be the first to find the holder gone.
		if err := w.election.note(ctx, c, w.state); err != nil || live == nil {
			return "", err
		}
		return retired.String() + " to be deleted", w.reconnect(ctx)
	})
	return errors.Join(err, w.unmark(ctx))
}

// unmark restores the bundles once the old pods are gone, also after a run that was killed.
func (w *watch) unmark(ctx context.Context) error { return w.mark(ctx, "") }

func (w *watch) mark(ctx context.Context, word string) error {
	if w.marked {
		// Any sooner, an API server might dial the old pod again, or reuse a connection that it has closed.
		if err := retry.Sleep(ctx, kube.NewsLag); err != nil {
			return err
		}
	}
	return webhook.EditAll(ctx, w.Client, w.in, func(config *webhook.Config) { webhook.Mark(config, w.in.Service, word) })
}
