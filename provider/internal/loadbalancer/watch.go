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
	// journal is nil if the controller is not known. view is empty if its log cannot be read, and unlogged says why.
	journal  *journal
	view     controllerView
	unlogged error
	// loggedAt is the last poll at which the log could be read.
	loggedAt time.Time
}

func (w *watch) now() time.Time { return time.Now().Add(w.skew) }

func (w *watch) isLogged() bool { return w.loggedAt.Equal(w.polledAt) }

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
		w.journal = shared.(*journal)
		if w.view, w.unlogged = w.journal.read(ctx, w.Client, w.placement, w.now()); w.unlogged == nil {
			w.loggedAt = w.polledAt
		}
	}
	return "", nil
}
