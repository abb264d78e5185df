package loadbalancer

import (
	"regexp"
	"strconv"
	"strings"
	"time"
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

// queueOf names the work queue for a kind. The names are compared without regard to case.
// Gateways have one for each controllerName of their classes.
func queueOf(kind string, p placement) string {
	if kind == kindGateway {
		return p.class
	}
	return kind
}

func parseQueue(metrics, name string) queueState {
	sums := map[string]float64{}
	for _, match := range queueMetric.FindAllStringSubmatch(metrics, -1) {
		if value, err := strconv.ParseFloat(match[3], 64); err == nil && strings.EqualFold(match[2], name) {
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

// A drain follows the attempts that were waiting or running at one moment, until each has ended. The metrics do not say
// which object an attempt is for, so any of them could be for the object that is awaited.
type drain struct {
	// last is the value of queueState.begun at which the last of those attempts leaves the queue, and begunBy is when it had.
	last    *float64
	begunBy time.Time
	done    bool
}

// advance takes a later view of the controller, and reports whether the drain is done.
func (d *drain) advance(view controllerView, name string) bool {
	queue := parseQueue(view.metrics, name)
	if d.done || !queue.exists {
		return d.done
	}
	if d.last == nil {
		d.last = new(queue.begun + queue.waiting)
	}
	if d.begunBy.IsZero() && (queue.waiting == 0 || queue.begun >= *d.last) {
		d.begunBy = view.readUntil
	}
	// A busy controller is never idle. It is enough that each running attempt is younger than the last of those followed.
	d.done = !d.begunBy.IsZero() && (queue.running == 0 || view.readFrom.Add(-queue.longest).After(d.begunBy))
	return d.done
}
