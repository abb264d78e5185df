// Package retry holds the one policy for transient faults: which they are, how often they are
// retried, and how long the pauses last.
package retry

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"
)

// Policy bounds the retries of one operation.
type Policy struct {
	// Attempts counts the first try too.
	Attempts int
	// The pause starts at First and doubles up to Longest.
	First, Longest time.Duration
}

// Default gives up after at most 24 seconds of pauses.
var Default = Policy{Attempts: 8, First: 250 * time.Millisecond, Longest: 8 * time.Second}

// pause returns the wait that follows the given number of failures: between half and all of the doubled time.
func (p Policy) pause(failures int) time.Duration {
	// The shift is bounded so that it cannot overflow.
	half := min(p.First<<min(max(failures-1, 0), 20), p.Longest) / 2
	return half + rand.N(half+1)
}

// Announce logs a failure, and returns how long to pause before the next attempt. log may be nil.
func (p Policy) Announce(log func(string), what string, failures int, cause string) time.Duration {
	pause := p.pause(failures)
	if log != nil {
		log(fmt.Sprintf("%s failed (attempt %d of %d), retrying in %s: %s",
			what, failures, p.Attempts, pause.Round(time.Millisecond), cause))
	}
	return pause
}

// Wait logs a failure and pauses before the next attempt. log may be nil.
func (p Policy) Wait(ctx context.Context, log func(string), what string, failures int, cause string) error {
	return Sleep(ctx, p.Announce(log, what, failures, cause))
}

// Do runs op until it succeeds, fails for a reason that is not transient, or has used its attempts.
func (p Policy) Do(ctx context.Context, log func(string), what string, op func() error) error {
	for failures := 1; ; failures++ {
		err := op()
		if err == nil || ctx.Err() != nil || !Transient(err) {
			return err
		}
		if failures >= p.Attempts {
			return fmt.Errorf("gave up after %d attempts: %w", failures, err)
		}
		if p.Wait(ctx, log, what, failures, err.Error()) != nil {
			return err
		}
	}
}

// Sleep waits for d, or until ctx ends.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
