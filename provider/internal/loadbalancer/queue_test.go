package loadbalancer

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
)

// measured returns a view at a second.
func measured(second, waiting, running, begun int, longest float64) controllerView {
	view := controllerView{readFrom: at(second), readUntil: at(second)}
	view.metrics = fmt.Sprintf(`# TYPE workqueue_depth gauge
workqueue_depth{controller="ingress",name="ingress",priority="0"} %d
workqueue_depth{controller="service",name="service",priority="0"} 7
controller_runtime_active_workers{controller="ingress"} %d
workqueue_queue_duration_seconds_count{name="ingress"} %d
workqueue_longest_running_processor_seconds{controller="ingress",name="ingress"} %g
`, waiting, running, begun, longest)
	return view
}

func TestADrainEndsWhenNoAttemptCanBeHidden(t *testing.T) {
	for name, c := range map[string]struct {
		views []controllerView
		done  bool
	}{
		"an idle controller":               {[]controllerView{measured(10, 0, 0, 5, 0)}, true},
		"a leader that has not started":    {[]controllerView{{readFrom: at(10)}}, false},
		"an attempt that AWS holds up":     {[]controllerView{measured(10, 0, 1, 5, 1), measured(90, 0, 1, 5, 81)}, false},
		"an attempt that waits for a turn": {[]controllerView{measured(10, 1, 0, 5, 0)}, false},
		"one attempt after another":        {[]controllerView{measured(10, 0, 1, 5, 3), measured(14, 0, 1, 6, 2)}, true},
		"a backlog that has not moved enough": {
			[]controllerView{measured(10, 9, 3, 5, 1), measured(12, 9, 3, 13, 1), measured(20, 9, 3, 13, 1)}, false,
		},
		"a backlog that has gone by": {
			[]controllerView{measured(10, 9, 3, 5, 1), measured(12, 9, 3, 14, 1), measured(20, 9, 3, 40, 1)}, true,
		},
	} {
		var d drain
		for _, view := range c.views {
			d.advance(view, kindIngress)
		}
		assert.Equal(t, c.done, d.done, name)
	}
}
