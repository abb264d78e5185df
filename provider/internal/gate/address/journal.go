package address

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// A journal follows the logs of a controller's pods. They have every attempt, while the events stop
// after 25 of a type for an object.
type journal map[types.UID]*podLog

type podLog struct {
	// lines are those about a reconcile, and reached is the time of the last line of any sort.
	lines   []lbc.LogLine
	reached time.Time
}

// read takes in what the pods have logged since the last call, and returns all lines so far in order.
func (j journal) read(ctx context.Context, c *kube.Client, s server, now time.Time) (lines []lbc.LogLine, err error) {
	pods, err := install.PodsOf(ctx, c, s.deployment)
	if err != nil {
		return nil, err
	}
	for _, pod := range pods {
		if pod.Status.Phase != corev1.PodRunning || pod.DeletionTimestamp != nil {
			continue
		}
		if j[pod.UID] == nil {
			j[pod.UID] = &podLog{reached: now.Add(-longestBackoff)}
		}
		text, err := c.PodLogSince(ctx, pod, manifest.PodContainer(pod.Spec).Name, j[pod.UID].reached)
		if err != nil {
			return nil, err
		}
		j[pod.UID].add(text)
	}
	for _, log := range j {
		lines = append(lines, log.lines...)
	}
	slices.SortStableFunc(lines, func(a, b lbc.LogLine) int { return a.Time.Compare(b.Time) })
	return lines, nil
}

// add takes text that starts with the second that was reached, and so has that second's lines again.
func (log *podLog) add(text []byte) {
	from := log.reached
	log.lines = slices.DeleteFunc(log.lines, func(line lbc.LogLine) bool { return !line.Time.Before(from) })
	for raw := range bytes.Lines(text) {
		line := lbc.ParseLogLine(raw)
		if line.Time.Before(from) {
			continue
		}
		if log.reached = line.Time; line.Stage != 0 {
			log.lines = append(log.lines, line)
		}
	}
}

// attemptsIn pairs the lines about one load balancer.
func attemptsIn(lines []lbc.LogLine, kind, stack string) (attempts []attempt) {
	for _, line := range lines {
		if line.Kind != kind || line.Stack != stack {
			continue
		}
		last := len(attempts) - 1
		runs := last >= 0 && attempts[last].ended.IsZero()
		switch {
		case line.Stage == lbc.Built && runs:
			// The earlier one has asked to be run again, which is not logged.
			attempts[last].shown = line.Time
		case line.Stage == lbc.Built:
			attempts = append(attempts, attempt{shown: line.Time})
		case runs:
			attempts[last].ended, attempts[last].failure = line.Time, line.Error
		case line.Stage == lbc.Failed:
			attempts = append(attempts, attempt{shown: line.Time, ended: line.Time, failure: line.Error})
		}
	}
	return attempts
}

// idleSince returns when the leader last took the Lease or logged about an object of the kind, or the zero time if no pod leads.
func idleSince(ctx context.Context, c *kube.Client, s server, lines []lbc.LogLine, kind string, now time.Time) (since time.Time, err error) {
	since = s.deployment.CreationTimestamp.Time
	if ref := install.OutcomeOf(s.deployment).Lease; ref != (manifest.Ref{}) {
		lease, err := kube.Get[coordinationv1.Lease](ctx, c, ref)
		if lease == nil || lease.Spec.RenewTime == nil || lease.Spec.AcquireTime == nil || now.Sub(lease.Spec.RenewTime.Time) > lbc.LeaseDuration {
			return time.Time{}, err
		}
		since = lease.Spec.AcquireTime.Time
	}
	for _, line := range lines {
		if line.Kind == kind && line.Stage != lbc.Failed && line.Time.After(since) {
			since = line.Time
		}
	}
	return since, nil
}

// reasonNoGroup is the one failure that has an event and no line in the log.
const reasonNoGroup = "FailedLoadGroupID"

// attemptsInEvents returns the first and the last attempt behind each of the object's events. With a reason, it takes only those.
func attemptsInEvents(ctx context.Context, c *kube.Client, o *Object, reason string) (attempts []attempt, err error) {
	events, err := kube.List[corev1.Event](ctx, c, manifest.CoreRef("Event", o.Namespace, ""), kube.Selector{Fields: "involvedObject.uid=" + string(o.UID)})
	for _, event := range events {
		failure := ""
		switch {
		case reason != "" && event.Reason != reason:
			continue
		case strings.HasPrefix(event.Reason, "Failed"):
			failure = event.Message
		case event.Reason != "SuccessfullyReconciled":
			continue
		}
		for _, at := range slices.Compact([]time.Time{event.FirstTimestamp.Time, event.LastTimestamp.Time}) {
			attempts = append(attempts, attempt{shown: at, ended: at, failure: failure})
		}
	}
	slices.SortStableFunc(attempts, func(a, b attempt) int { return a.ended.Compare(b.ended) })
	return attempts, err
}
