package adoption

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/retry"
)

// Writes follows the steps of a run that may be writing to the cluster. The undoing of an adoption
// waits for them and lets no other begin, since a later write would overwrite what it has restored.
type Writes struct {
	mutex   sync.Mutex
	open    map[resource.URN]bool
	stopped bool
}

// Begin reports whether a step may write, or try its write again.
func (w *Writes) Begin(step resource.URN) bool {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.stopped {
		return false
	}
	if w.open == nil {
		w.open = map[resource.URN]bool{}
	}
	w.open[step] = true
	return true
}

// End notes that a step will write no more.
func (w *Writes) End(step resource.URN) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	delete(w.open, step)
}

// stop lets no write begin from now on, and waits for those that have.
func (w *Writes) stop(ctx context.Context, timeout time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	for {
		w.mutex.Lock()
		w.stopped = true
		open := slices.Collect(maps.Keys(w.open))
		w.mutex.Unlock()
		if len(open) == 0 {
			return nil
		}
		if err := retry.Sleep(ctx, 50*time.Millisecond); err != nil {
			return fmt.Errorf("%s %s may still be writing to the cluster: %w", open[0].Type().Name(), open[0].Name(), err)
		}
	}
}
