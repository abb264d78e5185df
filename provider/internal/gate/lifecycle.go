package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/gate/teardown"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/ownership"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
)

// Gate is a Kind as the engine drives it.
type Gate interface {
	Diff(ctx context.Context, call Call) (Verdict, error)
	// Pass runs at create and update. At preview it changes nothing, and nil outputs are unknown.
	Pass(ctx context.Context, call Call) (*Outputs, error)
	// Read runs at refresh, and returns the arguments to store, or nil to keep them.
	Read(ctx context.Context, call Call) (any, error)
	// Leave runs at delete.
	Leave(ctx context.Context, call Call) error
}

// ByType holds the gates.
var ByType = map[string]Gate{
	Preflight.Type: Preflight, Trust.Type: Trust, Rollout.Type: Rollout, Admission.Type: Admission, CRD.Type: CRD, GatewayAPI.Type: GatewayAPI,
	NoteType: note{},
}

// Call is one operation on a gate.
type Call struct {
	// ID is the gate's resource ID.
	ID string
	// Old is nil in a create, and New in a delete.
	Old, New   Stored
	OldOutputs Outputs
	Preview    bool
	// Offline keeps a Diff from asking the cluster, as in a refresh.
	Offline bool
	Log     kube.Logger
}

// Verdict is the result of a Diff.
type Verdict int

// The verdicts.
const (
	Same Verdict = iota
	Update
	Replace
)

// Unfinished is a failure after which the gate is recorded in state and runs again at the next
// `up`, even if the program is changed back meanwhile.
type Unfinished struct{ error }

func (u Unfinished) Unwrap() error { return u.error }

// A refusal is a check's verdict, as opposed to a failure to run the check.
type refusal struct{ error }

// on runs work on the gate's cluster.
func (k Kind[A]) on(ctx context.Context, call Call, in Shared, work func(*run) error) error {
	c, err := kube.Connect(in.Connection.Target, call.Preview, call.Log)
	if err != nil {
		return err
	}
	r := &run{Client: c, Install: *cmp.Or(in.Install, &Install{}), Settings: in.Settings, preview: call.Preview, created: call.Old == nil}
	if k.Type == typePreflight {
		r.ID = call.ID
	}
	if !k.keeps {
		r.records, err = ownership.Read(ctx, c)
	}
	if err == nil {
		err = work(r)
	}
	return c.Explain(ctx, err)
}

// Diff compares the arguments, and then asks the cluster.
func (k Kind[A]) Diff(ctx context.Context, call Call) (Verdict, error) {
	old, now, err := decodeBoth[A](call)
	if err != nil {
		return Same, err
	}
	verdict := Same
	moved := old.Install != nil && old.Install.ID != call.New.installID()
	switch {
	case moved && k.movesWithCluster:
		return Replace, nil
	case moved || !call.Old.sameArgs(call.New) || k.reruns != nil && k.reruns(old.Settings, now.Settings, call.OldOutputs):
		verdict = Update
	}
	retargeted := k.Type == typePreflight && old.Connection.Live() && now.Connection.Live() && old.Connection.Target != now.Connection.Target
	if verdict == Update && !retargeted || call.Offline || k.stale == nil || !k.runs(call, now) {
		return verdict, nil
	}
	err = k.on(ctx, call, now.Shared, func(r *run) error {
		stale, err := k.stale(ctx, r, *now.Args)
		if stale {
			verdict = Update
		}
		if err == nil && retargeted {
			verdict, err = afterRetargeting(ctx, r, verdict)
		}
		return err
	})
	if err != nil && (call.Preview || skipped(call, now.Connection, err)) {
		return verdict, nil
	}
	return verdict, err
}

func (k Kind[A]) runs(call Call, in decoded[A]) bool {
	// A gate that removes nothing does without the install's ID, which a first preview does not know.
	return in.Args != nil && (in.Install != nil || k.keeps) && in.Connection.Live() && (k.previews || !call.Preview)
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
	old, now, err := decodeBoth[A](call)
	if outputs = (&Outputs{}); err == nil && k.plan != nil {
		outputs, err = k.plan(now.Args, old.Args, call.OldOutputs)
	}
	if err != nil || !k.runs(call, now) {
		return outputs, err
	}
	err = k.on(ctx, call, now.Shared, func(r *run) error {
		if record := r.record(); record != nil && !call.Preview && record.Gates[k.Type] != call.ID {
			record.Gates[k.Type] = call.ID
			if err := record.Save(ctx, r.Client); err != nil {
				return err
			}
		}
		r.outputs, r.standing = outputs, old.Settings.Allow
		return k.pass(ctx, r, *now.Args, old.Args)
	})
	switch {
	case err == nil || skipped(call, now.Connection, err):
		return outputs, nil
	case call.Preview && !errors.As(err, &refusal{}) && !errors.As(err, &problem.List{}):
		if !k.keeps {
			call.Log.Warn(fmt.Sprintf("the %s checks will run at `up`, because this preview could not run them: %v", k.Suffix, err))
		}
		return outputs, nil
	case k.waits:
		return nil, Unfinished{err}
	}
	return nil, err
}

// Read notes the CRDs that have drifted among the arguments, so that the next `up` applies them. A
// refresh never drops a gate, whatever the cluster's state.
func (k Kind[A]) Read(ctx context.Context, call Call) (any, error) {
	old, _, err := decodeBoth[A](call)
	if err != nil || len(call.OldOutputs.Applied) == 0 {
		return nil, err
	}
	var names []string
	err = k.on(ctx, call, old.Shared, func(r *run) (err error) {
		names, err = drifted(ctx, r.Client, call.OldOutputs.Applied)
		return err
	})
	if kube.IsUnreachable(err) && (old.Connection.DeletesUnreachable() || old.Connection.SkipsUnreachable()) {
		return nil, nil
	}
	return call.Old.withDrift(names), err
}

// Leave removes all that was made after the gate, unless another gate has taken its place.
func (k Kind[A]) Leave(ctx context.Context, call Call) error {
	old, _, err := decodeBoth[A](call)
	if err != nil || k.keeps || !old.Connection.Live() {
		return err
	}
	pulumiDeletes := old.Install == nil
	if pulumiDeletes {
		if old.Install, err = call.Old.firstFormat(); err != nil {
			return err
		}
	}
	// Only the first read tells whether the cluster is gone: one that has answered is not.
	answered := false
	err = k.on(ctx, call, old.Shared, func(r *run) error {
		answered = true
		record := r.record()
		switch {
		case record != nil && record.Gates[k.Type] != "" && record.Gates[k.Type] != call.ID:
			return nil
		case pulumiDeletes:
			return leaveFirstFormat(ctx, r, k.downTo)
		}
		return teardown.Run(ctx, r.Client, teardown.Request{
			ID: r.ID, Install: r.manifest(), Entries: r.Entries, Settings: r.Teardown, DownTo: k.downTo,
		}, r.records)
	})
	switch {
	case answered || !kube.IsUnreachable(err):
		return err
	case old.Connection.DeletesUnreachable():
		call.Log.Warn(fmt.Sprintf("skipping teardown because deleteUnreachable is set: %v", err))
		return nil
	}
	return fmt.Errorf("%w\nRun the command again when the cluster answers. If it is gone for good, set %s for that same "+
		"command, as in `%[2]s=true pulumi destroy`", err, kube.EnvDeleteUnreachable)
}

// leaveFirstFormat is the delete of a gate that 0.1.0 wrote, whose objects Pulumi deletes itself.
func leaveFirstFormat(ctx context.Context, r *run, downTo manifest.Phase) error {
	upgraded := slices.ContainsFunc(r.records, func(record *ownership.Record) bool { return record.ReleaseName == r.ReleaseName })
	switch {
	case downTo == Admission.downTo && !upgraded:
		return teardown.Release(ctx, r.Client, r.manifest(), r.Teardown)
	case downTo == Trust.downTo:
		return teardown.AfterPods(ctx, r.Client, r.Names)
	}
	return nil
}
