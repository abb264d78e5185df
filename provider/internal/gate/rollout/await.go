package rollout

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// watch remembers what the polls of one rollout have found.
type watch struct {
	*kube.Client
	in      manifest.Install
	state   State
	trouble trouble
	seen    map[string]time.Time // when each kind of trouble first showed
	left    []string             // the old pods that were out of the Service at the last poll
	marked  bool
	// draining says that the old pods have no preStop sleep; see drain.go.
	draining bool

	election election
	// sawNewPods says that a poll has told the new pods from the old.
	sawNewPods bool
	// retried is when the ReplicaSet was last made to try again.
	retried time.Time
}

// Await returns when only new, ready pods are left, and fails as soon as it is plain that they will not come.
func Await(ctx context.Context, c *kube.Client, in manifest.Install, timeout time.Duration) (State, error) {
	return (&watch{Client: c, in: in}).await(ctx, timeout)
}

func (w *watch) await(ctx context.Context, timeout time.Duration) (State, error) {
	w.seen = map[string]time.Time{}
	err := w.Wait(ctx, timeout, func() (string, error) { return w.check(ctx) })
	if err != nil && w.trouble.summary != "" && ctx.Err() == nil {
		err = errors.Join(err, diagnose(w.trouble, lastLog(ctx, w.Client, w.trouble.pod)))
	}
	if w.draining {
		// Also after a failure or an interrupt.
		err = errors.Join(err, w.selectTemplate(context.WithoutCancel(ctx), ""))
	}
	if err != nil {
		return w.state, err
	}
	w.state.election = w.election
	return w.state, w.unmark(ctx)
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
	if _, before := w.seen[w.trouble.kind]; !before {
		w.seen[w.trouble.kind] = time.Now()
	}
	fatal := w.trouble.kind != "" && time.Since(w.seen[w.trouble.kind]) >= w.trouble.patience
	if fatal && (!w.trouble.mayPass || lasting(w.trouble, lastLog(ctx, w.Client, w.trouble.pod))) {
		return "", fmt.Errorf("the controller will not become ready: %s", w.trouble.summary)
	}
	w.retryRefusedPods(ctx)
	if pending = state.pending(); pending == "" {
		return "", nil
	}
	return strings.TrimSuffix(pending+": "+w.trouble.summary, ": "), nil
}
