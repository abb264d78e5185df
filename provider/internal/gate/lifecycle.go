package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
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
	// Leave runs at delete.
	Leave(ctx context.Context, call Call) error
}

// ByType holds the gates.
var ByType = map[string]Gate{
	Preflight.Type: Preflight, Trust.Type: Trust, Rollout.Type: Rollout, Admission.Type: Admission, CRD.Type: CRD, GatewayAPI.Type: GatewayAPI,
	NoteType: note{}, AdoptedType: note{},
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
}

// Refreshed has the inputs that a refresh changes, by their keys.
type Refreshed map[string]resource.PropertyValue

// Unfinished is a failure after which the gate is recorded in state and runs again at the next
// `up`, even if the program is changed back meanwhile.
type Unfinished struct{ Err error }

func (u Unfinished) Error() string { return u.Err.Error() }

func (u Unfinished) Unwrap() error { return u.Err }

// A refusal is a check's verdict, as opposed to a failure to run the check.
type refusal struct{ error }

// on runs work on the cluster of the gate's new inputs. A delete has only old ones, and gives them twice.
func (k Kind[A]) on(ctx context.Context, call Call, old, now decoded[A], work func(*run) error) error {
	// A forecast comes only once the cluster has answered, and must outwait a webhook that does not.
	c, err := kube.Connect(now.Connection.Target, call.Preview && k.previews, call.Log)
	if err != nil {
		return err
	}
	r := &run{
		Client:   c,
		Guarded:  *cmp.Or(now.Install, &Guarded{}),
		Settings: now.Settings,
		former:   old.Shared,
		session:  sessionOf(string(call.URN)),
		preview:  call.Preview,
		created:  call.Old == nil,
		before:   call.OldOutputs,
	}
	_, r.refreshed = refreshed.Load(call.URN)
	// The chart puts no labels on its CRDs.
	if !k.keeps {
		c.Labels = r.session.Labels
	}
	// The other gates are given these, which are the preflight gate's results.
	if k.Type == typePreflight {
		r.ID, r.Cluster = call.ID, call.OldOutputs.Cluster
	}
	r.stack = install.Stack{
		ID:           r.ID,
		Cluster:      r.Cluster,
		Was:          &r.Names,
		Standing:     old.Settings.Allow,
		LastTeardown: cmp.Or(old.Install, &Guarded{}).Teardown,
		LastRole:     old.Settings.Identity.Location,
		Retargeted:   k.retargeted(old.Shared, now.Shared),
		Unretained:   now.unretained,
	}
	return c.Explain(ctx, work(r))
}

// knowsInstall reports whether the gate has a cluster, and knows enough of the install there.
func (k Kind[A]) knowsInstall(in decoded[A]) bool {
	// A gate that removes nothing does without the install's ID, which a first preview does not know.
	return (in.Install != nil || k.keeps) && in.Connection.Live()
}

func skipped(call Call, connection *kube.Connection, err error) bool {
	skip := kube.IsUnreachable(err) && call.Old != nil && connection.SkipsUnreachable()
	if skip {
		call.Log.Warn(fmt.Sprintf("skipping this gate because skipUpdateUnreachable is set: %v", err))
	}
	return skip
}

// Pass plans the outputs, and does the gate's work.
func (k Kind[A]) Pass(ctx context.Context, call Call) (*Outputs, error) {
	session := sessionOf(string(call.URN))
	if !session.Writes.Begin(call.URN) {
		session.Fail(ctx, call.URN)
		return nil, ErrRefused
	}
	defer session.Writes.End(call.URN)
	outputs, err := k.tryPass(ctx, call)
	if err != nil {
		session.Fail(ctx, call.URN)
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
		err := sessionOf(string(call.URN)).Admit(ctx, install.Step{Phase: k.downTo})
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
	err = k.on(ctx, call, old, now, func(r *run) error {
		if !k.keeps && k.Type != typePreflight {
			if err := install.NoteGate(ctx, r.Client, r.ID, k.Type, call.ID); err != nil {
				return err
			}
		}
		r.outputs = outputs
		return k.pass(ctx, r, *now.Args, old.Args)
	})
	switch {
	case err == nil || skipped(call, now.Connection, err):
		return outputs, nil
	case call.Preview && !errors.As(err, &refusal{}) && !errors.As(err, &problem.List{}):
		if !sessionOf(string(call.URN)).WarnOfPermissions(ctx, call.Log, err) && !k.keeps {
			call.Log.Warn(fmt.Sprintf("the %s checks will run at `up`, because this preview could not run them: %v", k.Suffix, err))
		}
		return outputs, nil
	case k.waits:
		return nil, Unfinished{err}
	}
	return nil, err
}

// Read returns the drift that the gate has found, and the program's credentials if it has
// run. A refresh never drops a gate, whatever the cluster's state.
func (k Kind[A]) Read(ctx context.Context, call Call) (result Refreshed, err error) {
	refreshed.Store(call.URN, true)
	old, _, err := decodeBoth[A](call)
	if err != nil || !old.Connection.Live() {
		return result, err
	}
	result = Refreshed{}
	if renewed := sessionOf(string(call.URN)).renewed(old.Connection); *renewed != *old.Connection {
		old.Connection = renewed
		result[call.Old.key(partConnection)] = resource.MakeSecret(resource.NewPropertyValue(prop.FromJSON(renewed)))
	}
	if k.refresh == nil {
		return result, nil
	}
	err = k.on(ctx, call, old, old, func(r *run) error {
		names, err := k.refresh(ctx, r)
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
