package gate

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/ownership"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// Gate is a Kind as the engine drives it.
type Gate interface {
	Diff(ctx context.Context, call Call) (Verdict, error)
	// Reason names the input that a diff is to show, for a Diff that has found a change.
	Reason(call Call) string
	// Pass runs at create and update. At preview it changes nothing, and nil outputs are unknown.
	Pass(ctx context.Context, call Call) (*Outputs, error)
	// Read runs at refresh.
	Read(ctx context.Context, call Call) (Refreshed, error)
	// Delete runs at `destroy`, when the component is removed, and when the gate has been replaced.
	Delete(ctx context.Context, call Call) error
}

// Call is one operation on a gate.
type Call struct {
	// URN and ID are the gate's.
	URN resource.URN
	ID  string
	// Old is nil in a create, and New in a delete.
	Old, New   Stored
	OldOutputs Outputs
	Preview    bool
	// Offline keeps a Diff from asking the cluster, as in a refresh.
	Offline bool
	Log     kube.Logger
	// Run is that of the gate's component.
	Run *Run
}

// Refreshed has the inputs that a refresh changes, by their keys.
type Refreshed map[string]resource.PropertyValue

// Unfinished is a failure after which the gate is recorded in state and runs again at the next
// `up`, even if the program is changed back meanwhile.
type Unfinished struct{ Err error }

func (u Unfinished) Error() string { return u.Err.Error() }

func (u Unfinished) Unwrap() error { return u.Err }

// on runs work on the cluster of the gate's new inputs. A delete has only old inputs, and gives them twice.
func (k Kind[A]) on(ctx context.Context, call Call, old, now decoded[A], work func(*operation) error) error {
	// A gate that does not run at preview only checks the health there. That needs the long timeout: a call to a dead webhook takes 30 s to fail.
	op, err := call.Run.connect(now.Shared, call.Preview, call.Preview && k.previews, call.Log)
	if err != nil {
		return err
	}
	op.former, op.before, op.retargeted = old.Shared, call.OldOutputs, k.retargeted(old.Shared, now.Shared)
	if k.deletesNothing {
		// These gates apply CRDs, on which the chart puts no labels.
		op.Labels = nil
	}
	if k.Type == typePreflight {
		// The other gates are given these as inputs.
		op.ID, op.Cluster = call.ID, call.OldOutputs.Cluster
	}
	return op.Explain(ctx, work(op))
}

// knowsInstall reports whether the gate has a cluster, and knows enough of the install there.
func (k Kind[A]) knowsInstall(in decoded[A]) bool {
	// A gate that removes nothing does without the install's ID, which a first preview does not know.
	return (in.Install != nil || k.deletesNothing) && in.Connection.Live()
}

func skipped(call Call, connection *kube.Connection, err error) bool {
	skip := kube.IsUnreachable(err) && call.Old != nil && connection.SkipsUnreachable()
	if skip {
		call.Log.Warn(fmt.Sprintf("skipping this gate because skipUpdateUnreachable is set: %v", err))
	}
	return skip
}

// Pass plans the outputs, and does the gate's work.
func (k Kind[A]) Pass(ctx context.Context, call Call) (outputs *Outputs, err error) {
	err = ErrRefused
	if call.Run.BeginWrite(call.URN) {
		outputs, err = k.tryPass(ctx, call)
		call.Run.EndWrite(call.URN)
	}
	if err != nil {
		call.Run.Fail(ctx, call.URN)
	}
	return outputs, err
}

func (k Kind[A]) tryPass(ctx context.Context, call Call) (*Outputs, error) {
	old, now, err := decodeBoth[A](call)
	if err != nil {
		return nil, err
	}
	outputs := &Outputs{}
	if k.plan != nil {
		outputs, err = k.plan(now.Args, old.Args, call.OldOutputs)
	}
	if err != nil {
		return nil, err
	}
	if k.Type != typePreflight {
		err := call.Run.Admit(ctx, Write{Phase: k.earliestPhase})
		if skipped(call, now.Connection, err) {
			return outputs, nil
		}
		if err != nil {
			return nil, err
		}
	}
	if now.Args == nil || !k.knowsInstall(now) || call.Preview && !k.previews {
		return outputs, nil
	}
	err = k.on(ctx, call, old, now, func(op *operation) error {
		if !k.deletesNothing && k.Type != typePreflight {
			if err := ownership.NoteGate(ctx, op.Client, op.ID, k.Type, call.ID); err != nil {
				return err
			}
		}
		op.outputs = outputs
		return k.pass(ctx, op, *now.Args, old.Args)
	})
	switch {
	case err == nil || skipped(call, now.Connection, err):
		return outputs, nil
	case call.Preview && !isRefusal(err) && !errors.As(err, &problem.List{}):
		call.Run.WarnUnchecked(ctx, call.Log, err)
		return outputs, nil
	case k.waits:
		return nil, Unfinished{err}
	}
	return nil, err
}

// Read returns the drift that the gate has found, and the program's credentials if it has
// run. A refresh never drops a gate, whatever the cluster's state.
func (k Kind[A]) Read(ctx context.Context, call Call) (result Refreshed, err error) {
	call.Run.refreshed.Store(true)
	old, _, err := decodeBoth[A](call)
	if err != nil || !old.Connection.Live() {
		return result, err
	}
	result = Refreshed{}
	if renewed := call.Run.renewed(old.Connection); *renewed != *old.Connection {
		old.Connection = renewed
		result[call.Old.key(partConnection)] = resource.MakeSecret(resource.NewPropertyValue(prop.FromJSON(renewed)))
	}
	if k.refresh == nil || old.firstRelease && !k.deletesNothing {
		return result, nil
	}
	err = k.on(ctx, call, old, old, func(op *operation) error {
		names, err := k.refresh(ctx, op)
		if len(names) > 0 {
			result[keyDrifted] = resource.NewProperty(strings.Join(names, ", "))
		}
		return err
	})
	if kube.IsUnreachable(err) && (old.Connection.DeletesUnreachable() || old.Connection.SkipsUnreachable()) {
		return Refreshed{}, nil
	}
	return result, err
}
