package rollout

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// watch remembers what the polls of one rollout have found.
type watch struct {
	*kube.Client
	in      manifest.Install
	state   State
	trouble trouble
	// firstSeen has the time at which each kind of trouble first showed.
	firstSeen map[string]time.Time
	// removed names the old pods that were out of the Service at the last poll.
	removed sets.Set[string]
	// marked says that this watch has put a comment in the caBundles; see reconnect.go.
	marked bool
	// draining says that the old pods have no preStop sleep.
	draining bool

	election election
	// sawNewPods says that a poll has told the new pods from the old.
	sawNewPods bool
	// retried is when the ReplicaSet was last made to try again.
	retried time.Time
}

// Await returns when only new, ready pods are left, and fails as soon as it is clear that they will not become ready.
func Await(ctx context.Context, c *kube.Client, in manifest.Install, timeout time.Duration) (State, error) {
	return (&watch{Client: c, in: in}).await(ctx, timeout)
}

func (w *watch) await(ctx context.Context, timeout time.Duration) (State, error) {
	w.firstSeen = map[string]time.Time{}
	err := w.Wait(ctx, timeout, func() (string, error) { return w.check(ctx) })
	if err != nil && w.trouble.summary != "" && ctx.Err() == nil {
		err = errors.Join(err, diagnose(w.trouble, lastLog(ctx, w.Client, w.trouble.pod)))
	}
	if w.draining {
		// Restore the Service's selector also after a failure or an interrupt.
		err = errors.Join(err, w.selectTemplate(context.WithoutCancel(ctx), ""))
	}
	if err != nil {
		return w.state, err
	}
	w.state.election = w.election
	return w.state, w.mark(ctx, "")
}

func (w *watch) check(ctx context.Context) (pending string, err error) {
	state, err := Observe(ctx, w.Client, w.in.Names)
	if err != nil {
		return "", err
	}
	if w.state = state; w.draining {
		if err := w.drain(ctx); err != nil {
			return "", err
		}
	}
	if err := w.reconnect(ctx); err != nil {
		return "", err
	}
	if err := w.election.note(ctx, w.Client, state); err != nil {
		return "", err
	}
	if replaced, err := w.replaceStuckPods(ctx); err != nil || replaced {
		return "new pods in place of those that were failing", err
	}

	w.trouble = state.trouble()
	if _, before := w.firstSeen[w.trouble.kind]; !before {
		w.firstSeen[w.trouble.kind] = time.Now()
	}
	fatal := w.trouble.kind != "" && time.Since(w.firstSeen[w.trouble.kind]) >= w.trouble.timeout
	if fatal && (!w.trouble.mayPass || remedyFor(w.trouble, lastLog(ctx, w.Client, w.trouble.pod)).lasting) {
		return "", fmt.Errorf("the controller will not become ready: %s", w.trouble.summary)
	}
	w.retryRefusedPods(ctx)
	if pending = state.pending(); pending == "" {
		return "", nil
	}
	return strings.TrimSuffix(pending+": "+w.trouble.summary, ": "), nil
}
