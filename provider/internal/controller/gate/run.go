package gate

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/adoption"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/allow"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/crd"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/impact"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/ownership"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/teardown/holders"
)

// Registry holds what the Controllers of one Pulumi command share. The plugin's server owns it.
type Registry struct {
	// runs has each Run under the URNs of its gates.
	runs sync.Map
	// released has the installs to which this command has applied the teardown policy.
	released sync.Map
	// Claims and Newcomers let the components of one program find each other before any is in a cluster.
	Claims    ownership.Claims
	Newcomers impact.Newcomers
}

// NewRun returns the Run of a component that the program has registered.
func (reg *Registry) NewRun(program Program) *Run { return &Run{Program: program, registry: reg} }

// RunOf returns a gate's Run. That is an empty one if the program has not run, or no longer has the gate.
func (reg *Registry) RunOf(gate resource.URN) *Run {
	run, _ := reg.runs.LoadOrStore(gate, reg.NewRun(Program{}))
	return run.(*Run)
}

// Program is what a component tells its gates besides their inputs, since it is true of one command only.
type Program struct {
	// Connection has the credentials that the program has made for this command.
	Connection *kube.Connection
	// Namespace is the controller's, and Labels are those that the inputs give every object.
	Namespace string
	Labels    map[string]string
	// Teardown is nil if it is unknown. A delete is given only the inputs in the state, also under `destroy --run-program`.
	Teardown *holders.Settings
	// CertificateExpiresSoon is set for a provided certificate that is near its end.
	CertificateExpiresSoon bool
	// Snapshot is the cluster as the component found it, or nil if it could not be read.
	Snapshot *ownership.Snapshot
}

// A Run is what the steps of one Controller share during one Pulumi command. The component makes it, and its gates and hooks use it.
type Run struct {
	Program
	Adoption adoption.Attempt
	// Definitions has the chart's CRDs by their digests. They are too large to be inputs.
	Definitions sync.Map

	registry *Registry
	guard    guard
	checkup  atomic.Pointer[checkup]
	// warned holds the warnings that have been printed.
	warned sync.Map
	// failed names the first step that has failed.
	failed atomic.Pointer[string]
	// refreshed and compared say that the engine has refreshed a gate, and compared one with the program's inputs.
	refreshed, compared atomic.Bool
	// changing says that the command has a step in the install, and sawLeader that the rollout gate has seen a pod lead.
	changing, sawLeader atomic.Bool
}

// Add makes a gate that is about to be registered part of the run.
func (r *Run) Add(gate resource.URN) {
	// The engine may refresh a gate before the program runs.
	if earlier, had := r.registry.runs.Swap(gate, r); had && earlier.(*Run).refreshed.Load() {
		r.refreshed.Store(true)
	}
}

// Command describes the Pulumi command, as far as the preflight gate has shown it.
type Command struct {
	// Updates says that it is an `up`, or its preview, that takes in the install. Refreshes says that it has --refresh too.
	Updates, Refreshes bool
	// MayDowngradeCRDs says that the user allows older CRDs over newer ones.
	MayDowngradeCRDs bool
}

// Begin takes the result of the preflight gate, which the engine has now stored. From here on the run judges each step.
// It makes a new install's lock final, and begins an attempt at an adoption.
func (r *Run) Begin(ctx context.Context, result PreflightResult) (command Command, err error) {
	command = Command{Updates: r.compared.Load(), Refreshes: r.compared.Load() && r.refreshed.Load()}
	approved := r.guard.start(result, r.changing.Load())
	if approved == nil {
		if command.Updates && result.Checkable && !r.changing.Load() && r.Snapshot != nil {
			r.startCheckup(ctx, result)
		}
		command.MayDowngradeCRDs = allow.Entries{}.Allows(crd.AllowDowngrade)
		return command, nil
	}
	command.MayDowngradeCRDs = approved.Allowed.Allows(crd.AllowDowngrade)
	if result.Preview {
		return command, nil
	}
	op, err := r.guard.connect(r)
	if err != nil {
		return command, err
	}
	if approved.record.Unconfirmed {
		err = ownership.Confirm(ctx, op.Client, op.ID)
	}
	if approved.adopts && err == nil {
		err = r.Adoption.Begin(ctx, op.Client, approved.Install, approved.record)
	}
	return command, op.Explain(ctx, err)
}

// BeginWrite reports whether a step may write, or try its write again. It may not once an adoption is being undone.
func (r *Run) BeginWrite(step resource.URN) bool { return r.Adoption.Writes.Begin(step) }

// EndWrite notes that a step will write no more.
func (r *Run) EndWrite(step resource.URN) { r.Adoption.Writes.End(step) }

// Fail notes that a step has failed, and undoes an attempt at an adoption. That happens inside the step,
// since the engine ends the command when the step returns, and waits for nothing else.
func (r *Run) Fail(ctx context.Context, step resource.URN) {
	r.EndWrite(step)
	r.failed.CompareAndSwap(nil, new(step.Name()))
	r.abort(ctx)
}

// abort undoes an attempt at an adoption. A command that was interrupted leaves that to the next one.
func (r *Run) abort(ctx context.Context) {
	if !r.Adoption.Underway() || ctx.Err() != nil {
		return
	}
	// Begin has connected with the same inputs, so this does not fail.
	if op, err := r.guard.connect(r); err == nil {
		if warning := r.Adoption.Abort(ctx, op.Client, op.Subject, op.timeout()); warning != "" {
			op.warn(warning)
		}
	}
}

// Err is for the component to return. A failed step does not fail the component, and under --continue-on-error
// only the component's own failure keeps the engine from deleting what the program no longer has.
func (r *Run) Err() error {
	if failed := r.failed.Load(); failed != nil {
		return fmt.Errorf("%s has failed, so the run stops before it deletes anything", *failed)
	}
	return nil
}

// End returns the component's error, given the error of registering its children. It leaves no adoption half done.
func (r *Run) End(ctx context.Context, err error) error {
	if !r.Adoption.Underway() {
		return err
	}
	r.abort(ctx)
	return cmp.Or(err, adoption.ErrUncommitted)
}

// firstTime reports whether the run has not printed a warning yet, and notes that it now does.
func (r *Run) firstTime(warning string) bool {
	_, printed := r.warned.LoadOrStore(warning, true)
	return !printed
}

// renewed returns a stored connection with the program's credentials, if the program has run. A
// refresh or a delete is given only the inputs in the state, whose token may have expired.
func (r *Run) renewed(stored *kube.Connection) *kube.Connection {
	if r.Connection.SameCluster(stored) {
		return r.Connection
	}
	return stored
}
