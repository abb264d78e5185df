package loadbalancer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/allow"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
)

// A diff shows one of these two inputs, in place of those that the gate works with.
const onChange, onDrift = "onChange", "onDrift"

// Inputs are the gate's. Their JSON form is a stored format, and one that is unknown is nil.
type Inputs struct {
	Connection *kube.Connection `json:"connection"`
	Settings   settings         `json:"settings"`
	Subject    *subject         `json:"subject"`
}

// settings change how the gate works, and are no reason to run it.
type settings struct {
	TimeoutSeconds int64 `json:"timeoutSeconds"`
	// Allowed says that the program has the entry of allow that accepts a replacement.
	Allowed bool `json:"allowed,omitempty"`
}

// Step is one operation on a gate. In a create, Old is empty and Before is nil.
type Step struct {
	Old, New Inputs
	Before   *Address
	Preview  bool
	Log      kube.Logger
}

// Gate does the work of all LoadBalancers in one run, and holds what they share.
type Gate struct {
	// controllerChange is when this run began to change a Controller, or nil.
	controllerChange atomic.Pointer[time.Time]
	// monitors has a *monitor for each controller, and plans the placement of each object that a preview has checked.
	monitors, plans sync.Map
	// reads has a function for each Step.key, which returns the object as it was when its component was registered.
	reads sync.Map
}

// key names the object in one of the program's clusters.
func (step Step) key() any { return [...]any{step.New.Connection.Target, step.New.Subject.ref()} }

func (step Step) read(ctx context.Context) (live *object, err error) {
	err = step.withCluster(ctx, func(c *kube.Client) (err error) {
		live, err = readObject(ctx, c, step.New.Subject.ref())
		return err
	})
	return live, err
}

// ControllerChanges notes that this run changes a Controller, which can give an unchanged object another address.
func (g *Gate) ControllerChanges() { g.controllerChange.CompareAndSwap(nil, new(time.Now())) }

// Reason names the input that says why the gate runs.
func (g *Gate) Reason(step Step) string {
	if g.controllerChange.Load() != nil || !reflect.DeepEqual(step.Old.Subject, step.New.Subject) {
		return onChange
	}
	return onDrift
}

// Diff reports whether the gate must run. It goes by the live object, since a Service's metadata says nothing of its spec.
func (g *Gate) Diff(ctx context.Context, step Step) (bool, error) {
	old, now := step.Old.Subject, step.New.Subject
	switch {
	case now == nil || old == nil || step.New.Connection == nil || step.Before == nil:
		return true, nil
	case step.New.Connection.RenderOnly:
		return false, nil
	case g.controllerChange.Load() != nil || len(old.Dependencies)+len(now.Dependencies) > 0 && !reflect.DeepEqual(old.Dependencies, now.Dependencies):
		return true, nil
	}
	read, _ := g.reads.LoadOrStore(step.key(), func() (*object, error) { return step.read(ctx) })
	live, err := read.(func() (*object, error))()
	edited := !reflect.DeepEqual(old, now)
	if err != nil && (step.Preview || step.skips(err)) {
		return edited, nil
	}
	if live == nil || err != nil {
		return err == nil, err
	}
	found := live.address()
	found.Stack = step.Before.Stack
	// A preview has not written the edit yet. After a refresh, the subject has only caught up with the live object.
	unwritten := step.Preview && edited && (now.Generation != live.Generation || step.planned(live).digest() != live.digest())
	return found != *step.Before || unwritten, nil
}

// Run returns the address, which at a preview is nil if it is unknown. After a failure it returns what the next run must know.
func (g *Gate) Run(ctx context.Context, step Step) (address *Address, err error) {
	switch {
	case step.New.Connection == nil:
		return nil, nil
	case step.New.Connection.RenderOnly:
		step.Log.Warn("the Kubernetes provider only renders YAML, so there is no load balancer, and the outputs are empty")
		return &Address{}, nil
	case step.Preview:
		return g.preview(ctx, step)
	}
	address = step.Before
	err = step.withCluster(ctx, func(c *kube.Client) (err error) {
		address, err = g.await(ctx, c, step)
		return err
	})
	if step.skips(err) {
		return step.Before, nil
	}
	return address, err
}

func (g *Gate) preview(ctx context.Context, step Step) (*Address, error) {
	var result forecast
	err := fmt.Errorf("the object's metadata %w", errUnknown)
	if step.New.Subject != nil {
		err = step.withCluster(ctx, func(c *kube.Client) (err error) {
			result, err = g.checkReplacement(ctx, c, step)
			return err
		})
	}
	switch {
	case step.skips(err):
		return step.Before, nil
	case step.Before == nil && (step.New.Subject == nil || errors.Is(err, errMissing)):
		// A new object whose class is new too has no load balancer to lose or to join.
		return nil, nil
	case err != nil:
		step.Log.Warn(fmt.Sprintf("this preview could not check whether a load balancer would be replaced: %v", err))
	case result.loss != "" && !step.allowed():
		return nil, fmt.Errorf("%s\nChange it back. %s", result.loss, allow.Advice(allow.Replacement, step.New.Settings.Allowed))
	case result.loss != "":
		step.Log.Warn(result.loss)
	default:
		return result.address, nil
	}
	return nil, nil
}

// allowed reports whether the user accepts a replacement. An entry holds until an `up` that has it has finished.
func (step Step) allowed() bool {
	used := step.Old.Settings.Allowed && step.Before != nil && step.Before.Unconfirmed == ""
	return step.New.Settings.Allowed && !used || slices.Contains(allow.FromEnvironment(), allow.Replacement)
}

// planned returns the live object as the program will leave it.
func (step Step) planned(live *object) *object {
	// A preview with unknown inputs does not learn the field manager.
	return step.New.Subject.appliedTo(live, cmp.Or(step.New.Subject.Manager, cmp.Or(step.Old.Subject, &subject{}).Manager))
}

func (step Step) withCluster(ctx context.Context, work func(*kube.Client) error) error {
	c, err := kube.Connect(step.New.Connection.Target, step.Preview, step.Log)
	if err != nil {
		return err
	}
	return c.Explain(ctx, work(c))
}

// skips reports whether the provider's skipUpdateUnreachable excuses an error, and says so if it does.
func (step Step) skips(err error) bool {
	skip := kube.IsUnreachable(err) && step.Before != nil && step.New.Connection.SkipsUnreachable()
	if skip {
		step.Log.Warn(fmt.Sprintf("skipping this gate because skipUpdateUnreachable is set: %v", err))
	}
	return skip
}
