package loadbalancer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/retry"
)

const (
	pollPause = time.Second
	// longestPoll is the longest time between two polls of a cluster that answers promptly.
	longestPoll = 5 * time.Second
	// reportDelay is how long a write may take to reach the controller's queue, and an event to follow its line in the log.
	reportDelay = 5 * time.Second
	// longQuiet covers a whole attempt, and the controller's longest pause between two tries of a call to AWS.
	longQuiet = 25 * time.Second
	// lookback is the longest that a failing object goes without a report: 17 minutes between attempts, and 5 between events.
	lookback = 25 * time.Minute
	// noChange is the Unconfirmed of a failed run that had seen no change.
	noChange = "none"
)

// await returns the address once the controller has reconciled the object as it is now, and fails when waiting will not help.
func (g *Gate) await(ctx context.Context, c *kube.Client, step Step) (*Address, error) {
	start, err := c.Clock(ctx)
	if err != nil {
		return step.Before, err
	}
	w := &watch{Client: c, gate: g, subject: step.New.Subject.ref(), before: *cmp.Or(step.Before, &Address{}), start: start, skew: time.Until(start)}
	w.seen, w.drains = w.before, map[drainKey]*drain{}
	w.changedAt, _ = time.Parse(time.RFC3339, w.before.Unconfirmed)

	err = c.Wait(ctx, time.Duration(step.New.Settings.TimeoutSeconds)*time.Second, func() (string, error) {
		pending, err := w.check(ctx)
		if pending == "" || err != nil {
			return "", err
		}
		return pending, retry.Sleep(ctx, pollPause)
	})
	if w.unlogged != nil {
		c.Log.Warn(fmt.Sprintf("the controller's log cannot be read, so this went by the events, which is slower and less sure: %v", w.unlogged))
	} else if w.view.unmeasured != nil {
		c.Log.Warn(fmt.Sprintf("the controller's metrics cannot be read, so this went by its log alone, which is slower and less sure: %v", w.view.unmeasured))
	}
	if err != nil {
		// The address stays that of the last success, and the next run goes on waiting for the same change.
		kept := w.before
		kept.Of, kept.Configuration, kept.Unconfirmed = w.seen.Of, w.seen.Configuration, noChange
		if !w.changedAt.IsZero() {
			kept.Unconfirmed = w.changedAt.Format(time.RFC3339)
		}
		return &kept, err
	}
	found := w.seen
	found.Stack = w.placement.stack.ID()
	if w.before.Hostname != "" && w.before.Hostname != found.Hostname && !step.allowed() {
		c.Log.Warn(fmt.Sprintf("the load balancer has been replaced: %s takes the place of %s", found.Hostname, w.before.Hostname))
	}
	w.warn(ctx)
	return &found, nil
}

// check returns what is still awaited, or "" once the address is confirmed.
func (w *watch) check(ctx context.Context) (pending string, err error) {
	if pending, err := w.observe(ctx); pending != "" || err != nil {
		return pending, err
	}
	o := w.object
	event, err := lastEvent(ctx, w.Client, o, w.now().Add(-lookback))
	if err != nil {
		return "", err
	}
	lines := slices.DeleteFunc(slices.Clone(w.view.lines), func(line lbc.LogLine) bool {
		return line.Kind != o.Kind || line.Stack != w.placement.stack.ID()
	})
	changedAt := w.changedAt
	// A leader that this run has started has new settings, and reconciles every object.
	if began := w.gate.controllerChange.Load(); began != nil && w.view.ledSince.After(began.Add(w.skew)) {
		changedAt = later(changedAt, w.view.ledSince)
	}
	// The report of an old change may be gone.
	if w.start.Sub(changedAt) > lookback {
		changedAt = time.Time{}
	}
	result := judge(lines, event, changedAt, later(w.start, changedAt))
	reconciled := "the controller to reconcile " + w.subject.String()

	switch {
	case w.view.leaderless:
		return "a pod of the controller to lead, and to reconcile " + w.subject.String(), nil
	case result.last.Stage == lbc.Failed:
		failure := w.explain(w.subject, result.last.Error)
		if !result.underWay && w.isFinal(o.Kind, result.last, result.failingSince) {
			return "", errors.New("the controller cannot reconcile " + failure + w.blameMembers(ctx, result.last.Error))
		}
		return "the controller, which cannot yet reconcile " + failure, nil
	case result.underWay && !result.proven:
		return reconciled, nil
	case result.last.Stage == 0 && !changedAt.IsZero(), o.hostname() == "":
		return reconciled + ".\nIt logs nothing while AWS holds it up. If it is idle, change any annotation of the object to have it report.", nil
	}

	if !result.proven && !w.hasCaughtUp(o.Kind, result.last.Time, longQuiet) {
		return reconciled, nil
	}
	if w.statusLags(result, event) {
		return "the controller to write the address of " + w.subject.String(), nil
	}
	return w.checkServing(ctx)
}

// statusLags reports whether the status may still show an older address. The controller writes the status after the
// line in its log, and sends the event after that.
func (w *watch) statusLags(result outcome, event lbc.LogLine) bool {
	_, written := w.object.lastWrites()
	stack := w.placement.stack.ID()
	justDeployed := !result.underWay && w.polledAt.Sub(result.last.Time) < 2*pollPause
	olderThanBalancer := written.Before(result.createdAt) && (event.Stage != lbc.Deployed || event.Time.Before(result.createdAt))
	ofFormerGroup := w.before.Stack != "" && stack != "" && stack != w.before.Stack && w.object.hostname() == w.before.Hostname
	return justDeployed || olderThanBalancer || ofFormerGroup
}

// isFinal reports whether an object of a kind has failed for so long in this run that waiting will not help.
func (w *watch) isFinal(kind string, failure lbc.LogLine, since time.Time) bool {
	timeout, limited := timeoutFor(failure.Error, failure.Time.Before(w.start))
	return limited && w.hasCaughtUp(kind, later(since, w.start).Add(timeout), reportDelay)
}
