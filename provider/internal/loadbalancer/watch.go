package loadbalancer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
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
	// monitor is nil if the controller is not known. view is empty if its log cannot be read, and unlogged says why.
	monitor  *monitor
	view     controllerView
	unlogged error
	// fullyReadAt is the last poll at which no read of the log or the metrics failed.
	fullyReadAt time.Time
	drains      map[drainKey]*drain
}

// drainKey names a work queue, and the moment from which a drain follows it.
type drainKey struct {
	kind  string
	since int64
}

func (w *watch) now() time.Time { return time.Now().Add(w.skew) }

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
		case errors.Is(err, errMissing) && w.now().Sub(w.start) < mistakeTimeout:
			return "what " + w.subject.String() + " needs: " + err.Error(), nil
		case apierrors.IsForbidden(err):
			w.placement = placement{unreadable: err}
		case err != nil:
			return "", err
		}
	}
	w.object, w.monitor, w.view, w.unlogged = o, nil, controllerView{}, w.placement.unreadable
	if d := w.placement.deployment; d != nil {
		shared, _ := w.gate.monitors.LoadOrStore(d.UID, &monitor{logs: map[types.UID]*podLog{}})
		w.monitor = shared.(*monitor)
		if w.view, w.unlogged = w.monitor.read(ctx, w.Client, w.placement, w.now); w.unlogged == nil && w.view.unmeasured == nil {
			w.fullyReadAt = w.polledAt
		}
	}
	return "", nil
}

// hasCaughtUp reports whether each attempt on a kind that was due at a time, or at the start of the wait, has
// ended. If the log or the metrics cannot be read, it takes that to be so after the quiet period.
func (w *watch) hasCaughtUp(kind string, since time.Time, quiet time.Duration) bool {
	since = later(since.Add(time.Second), later(later(w.start, w.changedAt), w.view.ledSince).Add(reportDelay))
	if !w.fullyReadAt.Equal(w.polledAt) {
		// A read that fails once is no reason to do without it.
		return w.polledAt.Sub(later(since, w.fullyReadAt)) >= quiet
	}
	key := drainKey{kind, since.Unix()}
	if w.drains[key] == nil {
		w.drains[key] = &drain{}
	}
	if w.view.readFrom.After(since) && w.drains[key].advance(w.view, queueOf(kind, w.placement)) {
		return true
	}
	if w.polledAt.Add(pollPause).After(since) {
		w.monitor.measureUntil.Store(time.Now().Add(longestPoll).UnixMilli())
	}
	return false
}
