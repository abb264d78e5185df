package loadbalancer

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// A monitor follows one controller for all the LoadBalancers of a run, so that its log is read only once.
// The log has every attempt, while the events stop after 25 of a type for an object.
type monitor struct {
	sync.Mutex
	logs map[types.UID]*podLog
	view controllerView
	// readAt is when view was read, and err is why that failed.
	readAt time.Time
	err    error
	// measureUntil asks for the metrics in each view up to a time, in Unix milliseconds. Most views do without, since each reading is a port-forward.
	measureUntil atomic.Int64
}

// controllerView is what a monitor knows of its controller.
type controllerView struct {
	lines []lbc.LogLine
	// ledSince is when the leader took the Lease, and leaderless says that no pod is renewing it.
	ledSince   time.Time
	leaderless bool
	// metrics has the pods' metrics if they were asked for, and is older than lines. unmeasured says why they could not be read.
	metrics    string
	unmeasured error
	// The view was read between these two times.
	readFrom, readUntil time.Time
}

type podLog struct {
	// lines are those about a reconcile. next is the first second whose lines may be incomplete.
	lines []lbc.LogLine
	next  time.Time
}

// read returns a view that is at most one poll old. now tells the cluster's time.
func (m *monitor) read(ctx context.Context, c *kube.Client, p placement, now func() time.Time) (controllerView, error) {
	m.Lock()
	defer m.Unlock()
	if time.Since(m.readAt) >= pollPause {
		m.view, m.err = m.readView(ctx, c, p, now())
		m.view.readUntil, m.readAt = now(), time.Now()
	}
	return m.view, m.err
}

func (m *monitor) readView(ctx context.Context, c *kube.Client, p placement, now time.Time) (view controllerView, err error) {
	if namespace, name, elects := lbc.LeaseOf(p.flags, p.deployment.Namespace); elects {
		lease, err := kube.Get[coordinationv1.Lease](ctx, c, manifest.LeaseRef(namespace, name))
		if err != nil {
			return view, err
		}
		view.leaderless = lease == nil || lease.Spec.RenewTime == nil || lease.Spec.AcquireTime == nil ||
			now.Sub(lease.Spec.RenewTime.Time) > 2*lbc.RenewalPeriod
		if !view.leaderless {
			view.ledSince = lease.Spec.AcquireTime.Truncate(time.Second)
		}
	}
	view.readFrom = now
	measure := time.Now().UnixMilli() < m.measureUntil.Load() || m.view.unmeasured != nil
	pods, err := c.LivePodsOf(ctx, p.deployment)
	for _, pod := range pods {
		if measure {
			page, err := c.GetFromPod(ctx, pod, lbc.MetricsPortOf(p.flags), "/metrics")
			view.metrics += string(page)
			// Only the leader has work queues, so another pod's failure matters only while no pod has shown any.
			if view.unmeasured = cmp.Or(view.unmeasured, err); parseQueue(view.metrics, kindIngress).exists {
				view.unmeasured, measure = nil, false
			}
		}
		if m.logs[pod.UID] == nil {
			m.logs[pod.UID] = &podLog{next: now.Add(-lookback).Truncate(time.Second)}
		}
		text, err := c.PodLogSince(ctx, pod, manifest.PodContainer(pod.Spec).Name, m.logs[pod.UID].next)
		if err != nil {
			return controllerView{}, err
		}
		m.logs[pod.UID].add(text)
		view.lines = append(view.lines, m.logs[pod.UID].lines...)
	}
	slices.SortStableFunc(view.lines, func(a, b lbc.LogLine) int { return a.Time.Compare(b.Time) })
	return view, err
}

// add takes the log from the second next on, and so may get some lines again.
func (log *podLog) add(text []byte) {
	from, found := log.next, []lbc.LogLine{}
	for raw := range bytes.Lines(text) {
		line := lbc.ParseLogLine(raw)
		if line.Time.Equal(from) {
			// This second had begun by the last poll, so it is complete now. Its lines can be large.
			log.next = later(log.next, from.Add(time.Second))
		}
		if log.next = later(log.next, line.Time); line.Stage != 0 && !line.Time.Before(from) {
			found = append(found, line)
		}
	}
	// After a rotation of the log, the lines that were read before do not come again.
	if len(found) > 0 {
		log.lines = slices.DeleteFunc(log.lines, func(line lbc.LogLine) bool { return !line.Time.Before(found[0].Time) })
	}
	log.lines = append(log.lines, found...)
}
