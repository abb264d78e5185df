package loadbalancer

import (
	"bytes"
	"context"
	"slices"
	"sync"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

const (
	// slowCall is how long a call to AWS may take before the controller counts as held up.
	slowCall = 5 * time.Second
	// longestRetryPause is the longest that the controller sleeps between two tries of a call to AWS.
	longestRetryPause = 20 * time.Second
)

// A journal follows one controller for all the LoadBalancers of a run, so that its log is read only once.
// The log has every attempt, while the events stop after 25 of a type for an object.
type journal struct {
	sync.Mutex
	logs map[types.UID]*podLog
	view controllerView
	// readAt is when view was read, and err is why that failed.
	readAt time.Time
	err    error

	probing             sync.Mutex
	probedAt, stalledAt time.Time
}

// controllerView is what a journal knows of its controller.
type controllerView struct {
	lines []lbc.LogLine
	// ledSince is when the leader took the Lease, and leaderless says that no pod is renewing it.
	ledSince   time.Time
	leaderless bool
}

type podLog struct {
	// lines are those about a reconcile. next is the first second whose lines may be incomplete.
	lines []lbc.LogLine
	next  time.Time
}

// read returns a view that is at most one poll old.
func (j *journal) read(ctx context.Context, c *kube.Client, p placement, now time.Time) (controllerView, error) {
	j.Lock()
	defer j.Unlock()
	if time.Since(j.readAt) >= pollPause {
		j.view, j.err = j.readView(ctx, c, p, now)
		j.readAt = time.Now()
	}
	return j.view, j.err
}

func (j *journal) readView(ctx context.Context, c *kube.Client, p placement, now time.Time) (view controllerView, err error) {
	if namespace, name, elects := lbc.LeaseOf(p.flags, p.deployment.Namespace); elects {
		lease, err := kube.Get[coordinationv1.Lease](ctx, c, manifest.Ref{APIVersion: "coordination.k8s.io/v1", Kind: "Lease", Namespace: namespace, Name: name})
		if err != nil {
			return view, err
		}
		view.leaderless = lease == nil || lease.Spec.RenewTime == nil || lease.Spec.AcquireTime == nil ||
			now.Sub(lease.Spec.RenewTime.Time) > 2*lbc.RenewalPeriod
		if !view.leaderless {
			view.ledSince = lease.Spec.AcquireTime.Truncate(time.Second)
		}
	}
	pods, err := c.PodsOf(ctx, p.deployment)
	for _, pod := range pods {
		if pod.Status.Phase != corev1.PodRunning || pod.DeletionTimestamp != nil {
			continue
		}
		if j.logs[pod.UID] == nil {
			j.logs[pod.UID] = &podLog{next: now.Add(-lookback).Truncate(time.Second)}
		}
		text, err := c.PodLogSince(ctx, pod, manifest.PodContainer(pod.Spec).Name, j.logs[pod.UID].next)
		if err != nil {
			return controllerView{}, err
		}
		j.logs[pod.UID].add(text)
		view.lines = append(view.lines, j.logs[pod.UID].lines...)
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

// stalled reports whether AWS may be holding the controller up. The controller logs nothing while it retries a
// call, so this has its webhook make one, by the dry run of a binding. A user who may not do that learns nothing.
func (j *journal) stalled(ctx context.Context, c *kube.Client, namespace string) bool {
	j.probing.Lock()
	defer j.probing.Unlock()
	if time.Since(j.probedAt) >= pollPause {
		ctx, cancel := context.WithTimeout(ctx, slowCall)
		defer cancel()
		const arn = "arn:aws:elasticloadbalancing:us-east-1:000000000000:targetgroup/" + lbc.ProbedTargetGroup + "/0000000000000000"
		answer, _ := c.DryRun(ctx, bindings.Named(namespace, ""), lbc.ProbeBinding(namespace, "targetGroupARN", arn), nil)
		j.probedAt = time.Now()
		if _, transient := lbc.FailedCall(answer); transient || ctx.Err() != nil {
			j.stalledAt = j.probedAt
		}
	}
	return time.Since(j.stalledAt) < longestRetryPause
}
