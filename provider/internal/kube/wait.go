package kube

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/retry"
)

const (
	// PropagationDelay is the time that API servers get to learn of a change to endpoints or webhooks.
	PropagationDelay = 500 * time.Millisecond

	shortestPause = 100 * time.Millisecond
	// longestPause leaves time to act within a pod's preStop sleep.
	longestPause = time.Second
)

// timedOut says what was still awaited when the time ran out.
type timedOut struct {
	after   time.Duration
	pending string
}

func (t timedOut) Error() string {
	return fmt.Sprintf("timed out after %s waiting for %s", t.after, t.pending)
}

// TimedOut reports whether err comes from a Wait that ran out of time.
func TimedOut(err error) bool { return errors.As(err, &timedOut{}) }

// Wait calls check until check returns "" or an error. Any other text completes the status line "waiting for ...".
func (c *Client) Wait(ctx context.Context, timeout time.Duration, check func() (pending string, err error)) error {
	start, shown := time.Now(), ""
	for {
		pending, err := check()
		if err != nil {
			return err
		}
		if pending == "" {
			if shown != "" {
				c.Log.Status("")
			}
			return nil
		}
		waited := time.Since(start)
		if waited >= timeout {
			return timedOut{timeout, pending}
		}
		if pending != shown {
			shown = pending
			c.Log.Status("waiting for " + pending)
		}
		if err := retry.Sleep(ctx, min(max(waited/60, shortestPause), longestPause)); err != nil {
			return fmt.Errorf("interrupted while waiting for %s: %w", pending, err)
		}
	}
}

// WaitGone waits for an object that is being deleted.
func (c *Client) WaitGone(ctx context.Context, timeout time.Duration, ref manifest.Ref) error {
	return c.Wait(ctx, timeout, func() (string, error) {
		if o, err := Get[Meta](ctx, c, ref); o == nil || o.DeletionTimestamp == nil {
			return "", err
		}
		return "the deletion of " + ref.String(), nil
	})
}
