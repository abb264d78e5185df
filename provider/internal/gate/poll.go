package gate

import (
	"context"
	"fmt"
	"time"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/retry"
)

const (
	shortestPoll = 200 * time.Millisecond
	longestPoll  = 5 * time.Second
)

// timedOut says what was still awaited when the time ran out.
type timedOut struct {
	after   time.Duration
	pending string
}

func (t timedOut) Error() string {
	return fmt.Sprintf("timed out after %s waiting for %s", t.after, t.pending)
}

// poll calls check until nothing is pending. check describes what is, to follow "waiting for".
func (c *cluster) poll(ctx context.Context, timeout time.Duration, check func() (pending string, err error)) error {
	return c.pollWithin(ctx, timeout, longestPoll, check)
}

// pollWithin is poll with another limit on the pause between two checks.
func (c *cluster) pollWithin(ctx context.Context, timeout, longest time.Duration, check func() (pending string, err error)) error {
	start, shown := time.Now(), ""
	for {
		pending, err := check()
		if err != nil {
			return err
		}
		if pending == "" {
			c.log.Status("")
			return nil
		}
		waited := time.Since(start)
		if waited >= timeout {
			return timedOut{timeout, pending}
		}
		if pending != shown {
			shown = pending
			c.log.Status("waiting for " + pending)
		}
		if err := retry.Sleep(ctx, min(max(waited/30, shortestPoll), longest)); err != nil {
			return fmt.Errorf("interrupted while waiting for %s: %w", pending, err)
		}
	}
}
