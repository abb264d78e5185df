package loadbalancer

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
)

// queueMetric matches a line of the controller's metrics: the metric, the name of a work queue, and the value.
var queueMetric = regexp.MustCompile(`(?m)^(workqueue_\w+|controller_runtime_active_workers)\{.*\b(?:name|controller)="([^"]+)".*\} (\S+)$`)

// queueState is what the controller's metrics say of the work queue for one kind of object.
type queueState struct {
	// exists is false until a leader has started to work on that kind.
	exists bool
	// waiting and running count attempts as they stand now, and begun counts all that have left the queue.
	waiting, running, begun float64
	// longest is at least the age of the oldest running attempt.
	longest time.Duration
}

// parseQueue adds up the queues whose names begin with a kind. Gateways have two, one for ALBs and one for NLBs.
func parseQueue(metrics, kind string) queueState {
	sums := map[string]float64{}
	for _, match := range queueMetric.FindAllStringSubmatch(metrics, -1) {
		if value, err := strconv.ParseFloat(match[3], 64); err == nil && strings.HasPrefix(strings.ToLower(match[2]), strings.ToLower(kind)) {
			sums[match[1]] += value
		}
	}
	running, exists := sums["controller_runtime_active_workers"]
	return queueState{
		exists: exists, waiting: sums["workqueue_depth"], running: running, begun: sums["workqueue_queue_duration_seconds_count"],
		// The controller updates this metric twice a second.
		longest: time.Duration((sums["workqueue_longest_running_processor_seconds"] + 1) * float64(time.Second)),
	}
}

// A drain follows the attempts that were waiting or running at one moment, until each has ended or has shown in the log.
type drain struct {
	// last is the value of queueState.begun at which the last of those attempts leaves the queue, and begunBy is when it had.
	last    *float64
	begunBy time.Time
	done    bool
}

// advance takes a later view of the controller, and reports whether the drain is done.
func (d *drain) advance(view controllerView, kind string) bool {
	queue := parseQueue(view.metrics, kind)
	if d.done || !queue.exists {
		return d.done
	}
	if d.last == nil {
		d.last = new(queue.begun + queue.waiting)
	}
	if d.begunBy.IsZero() && (queue.waiting == 0 || queue.begun >= *d.last) {
		d.begunBy = view.readUntil
	}
	// Each running attempt began after this time.
	oldest := view.readFrom.Add(-queue.longest)
	shown := openAttempts(view.lines, kind, oldest.Add(-time.Second), view.readFrom.Add(-time.Second))
	d.done = !d.begunBy.IsZero() && (int(queue.running) <= shown || oldest.After(d.begunBy))
	return d.done
}

// openAttempts counts the attempts on a kind that showed in the log between two times, and have not ended.
func openAttempts(lines []lbc.LogLine, kind string, from, until time.Time) int {
	open := map[string]bool{}
	for _, line := range lines {
		switch {
		case line.Kind != kind || line.Stage == lbc.Created:
		case line.Stage == lbc.Built && line.Time.After(from) && line.Time.Before(until):
			open[line.Stack] = true
		default:
			delete(open, line.Stack)
		}
	}
	return len(open)
}
