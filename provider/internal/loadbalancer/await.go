package loadbalancer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/retry"
)

const (
	pollPause = time.Second
	// shortQuiet is how long a controller that is not held up takes to show an attempt in its log.
	shortQuiet = 6 * time.Second
	// longQuiet also covers a whole attempt, and a pause between two tries of a call to AWS.
	longQuiet = shortQuiet + longestRetryPause
	// lookback is the longest that a failing object goes without a report: 17 minutes between attempts, and 5 between events.
	lookback = 25 * time.Minute
	// noChange is the Unconfirmed of a failed run that had seen no change.
	noChange = "none"
)

// watch is the wait for one object. Its times are by the cluster's clock.
type watch struct {
	*kube.Client
	gate    *Gate
	subject manifest.Ref
	before  Address
	// start is when the wait began, and skew is how far the cluster's clock is ahead of this machine's.
	start time.Time
	skew  time.Duration

	// polledAt is when the last poll began, and object is what it read.
	polledAt time.Time
	object   *object
	// seen is the object's address at the last poll, and changedAt the time of the change to it that must be confirmed, if any.
	seen      Address
	changedAt time.Time
	placement placement
	// journal and view are empty if the log cannot be read, and unlogged says why.
	journal  *journal
	view     controllerView
	unlogged error
}

// await returns the address once the controller has reconciled the object as it is now, and fails when waiting will not help.
func (g *Gate) await(ctx context.Context, c *kube.Client, step Step) (*Address, error) {
	start, err := c.Clock(ctx)
	if err != nil {
		return step.Before, err
	}
	w := &watch{Client: c, gate: g, subject: step.New.Subject.ref(), before: *cmp.Or(step.Before, &Address{}), start: start, skew: time.Until(start)}
	w.seen = w.before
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

func (w *watch) now() time.Time { return time.Now().Add(w.skew) }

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
	if w.now().Sub(changedAt) > lookback {
		changedAt = time.Time{}
	}
	result := judge(lines, event, changedAt, later(w.start, changedAt))
	written, statusWritten := o.lastWrites()
	reconciled := "the controller to reconcile " + w.subject.String()

	switch {
	case w.view.leaderless:
		return "a pod of the controller to lead, and to reconcile " + w.subject.String(), nil
	case result.last.Stage == lbc.Failed:
		failure := w.explain(w.subject, result.last.Error)
		if !result.underWay && w.isFinal(ctx, result.last, result.failingSince) {
			return "", errors.New("the controller cannot reconcile " + failure + w.blameMembers(ctx, result.last.Error))
		}
		return "the controller, which cannot yet reconcile " + failure, nil
	case result.underWay && !result.proven, result.last.Stage == 0 && !changedAt.IsZero(), o.hostname() == "":
		return reconciled, nil
	}

	// With no report since a recent write, nothing says whether that write was of a label or of a setting.
	length := shortQuiet
	if w.now().Sub(written) < lookback && (w.journal == nil || result.last.Time.Before(written)) {
		length = longQuiet
	}
	if !result.proven && !w.isQuiet(ctx, result.last.Time, length) {
		return reconciled, nil
	}
	// The controller writes the status after the line in its log, and sends the event after that.
	stack := w.placement.stack.ID()
	moved := w.before.Stack != "" && stack != "" && stack != w.before.Stack && o.hostname() == w.before.Hostname
	if moved || statusWritten.Before(result.createdAt) && (event.Stage != lbc.Deployed || event.Time.Before(result.createdAt)) ||
		w.polledAt.Sub(result.last.Time) < 2*pollPause && !result.underWay {
		return "the controller to write the address of " + w.subject.String(), nil
	}
	return w.checkServing(ctx)
}

// observe reads the object, its controller and that controller's log.
func (w *watch) observe(ctx context.Context) (pending string, err error) {
	w.polledAt = w.now()
	o, err := readObject(ctx, w.Client, w.subject)
	if o == nil || o.DeletionTimestamp != nil || err != nil {
		return fmt.Sprintf("%s to be created in the cluster at %s. If it exists, check kind, and pass its Kubernetes provider in `providers`",
			w.subject, w.Host()), err
	}
	found := o.address()
	// Nothing is known of a change at first sight of an object that has an address.
	if found.Of != w.seen.Of && (w.seen.Of != "" || found.Hostname == "") {
		written, _ := o.lastWrites()
		w.changedAt = cmp.Or(written, w.start)
	}
	if found.Configuration != w.seen.Configuration && w.seen.Configuration != "" && o.configuration != nil {
		written, _ := o.configuration.lastWrites()
		w.changedAt = later(w.changedAt, written)
	}
	unchanged := w.object != nil && found.Of == w.seen.Of
	w.seen = found

	if !unchanged {
		w.object = nil
		w.placement, err = newResolver(w.Client).place(ctx, o)
		switch {
		case errors.Is(err, errMissing) && w.now().Sub(w.start) < mistakePatience:
			return "what " + w.subject.String() + " needs: " + err.Error(), nil
		case apierrors.IsForbidden(err):
			w.placement = placement{unseen: err}
		case err != nil:
			return "", err
		}
	}
	w.object, w.journal, w.view, w.unlogged = o, nil, controllerView{}, w.placement.unseen
	if d := w.placement.deployment; d != nil {
		shared, _ := w.gate.journals.LoadOrStore(d.UID, &journal{logs: map[types.UID]*podLog{}})
		if w.view, w.unlogged = shared.(*journal).read(ctx, w.Client, w.placement, w.now()); w.unlogged == nil {
			w.journal = shared.(*journal)
		}
	}
	return "", nil
}

// isQuiet reports whether a further attempt would have shown by now, if one was due at a time or at the start of the wait.
func (w *watch) isQuiet(ctx context.Context, since time.Time, length time.Duration) bool {
	if w.journal != nil && w.journal.stalled(ctx, w.Client, w.subject.Namespace) {
		return false
	}

	return w.polledAt.Sub(queueMovedAt(w.view.lines, w.placement.stack, later(since, later(w.start, w.view.ledSince)))) >= length
}

// isFinal reports whether a failure has lasted for so long in this run that waiting will not help.
func (w *watch) isFinal(ctx context.Context, failure lbc.LogLine, since time.Time) bool {
	patience, limited := patienceFor(failure.Error, failure.Time.Before(w.start))
	quietFrom := later(since, w.start).Add(patience - shortQuiet)
	return limited && w.polledAt.After(quietFrom) && w.isQuiet(ctx, quietFrom, shortQuiet)
}
