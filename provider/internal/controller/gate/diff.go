package gate

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
)

// Verdict is the result of a Diff.
type Verdict int

// The verdicts, in rising order.
const (
	Same Verdict = iota
	Update
	Replace
)

func updateIf(stale bool) Verdict {
	if stale {
		return Update
	}
	return Same
}

// updateFor asks for a run and prints the cause. An empty cause means that the cluster has not drifted.
func (op *operation) updateFor(cause string) Verdict {
	if cause == "" {
		return Same
	}
	op.Log.Info("this gate runs because " + cause)
	return Update
}

// Diff compares the inputs with the state, and then the cluster with both. It writes nothing.
func (k Kind[A]) Diff(ctx context.Context, call Call) (Verdict, error) {
	old, now, err := decodeBoth[A](call)
	if err != nil {
		return Same, err
	}
	if !call.Offline {
		call.Run.compared.Store(true)
	}
	verdict := k.compareInputs(call, old.Shared, now.Shared)
	// With a new kubeconfig even an update may turn out to be a move.
	settled := verdict != Same && !k.retargeted(old.Shared, now.Shared)
	compares := k.compare != nil && !settled && now.Args != nil
	if call.Offline || !k.knowsInstall(now) || !compares && k.alarms == nil {
		return verdict, nil
	}
	// A gate that does not run at preview predicts here whether it will fail at `up`, provided that the cluster could be read.
	predicts := call.Preview && !k.previews
	if predicts && call.Run.Snapshot == nil {
		return verdict, nil
	}

	err = k.on(ctx, call, old, now, func(op *operation) error {
		if k.alarms != nil {
			raised, err := k.alarms(ctx, op)
			if verdict = max(verdict, updateIf(raised)); err != nil || !compares {
				return err
			}
		}
		found, err := k.compare(ctx, op, *now.Args)
		verdict = max(verdict, found)
		return err
	})
	switch {
	case err == nil:
	case predicts && !apierrors.IsForbidden(err) && !kube.IsUnreachable(err):
		call.Log.Warn("`up` will fail here: " + err.Error())
		return max(verdict, Update), nil
	case isRefusal(err):
		return verdict, err
	case call.Preview:
		// A preview may have fewer rights or a worse connection than `up`.
		call.Run.WarnUnchecked(ctx, call.Log, err)
	case !skipped(call, now.Connection, err):
		return verdict, err
	}
	return verdict, nil
}

func (k Kind[A]) compareInputs(call Call, old, now Shared) Verdict {
	moved := old.Install != nil && old.Install.ID != "" && old.Install.ID != call.New.installID()
	if moved && k.movesWithCluster {
		return Replace
	}
	retried := old.Settings.Attempt != now.Settings.Attempt
	return updateIf(moved || retried || !call.Old.sameArgs(call.New) || k.reruns != nil && k.reruns(old, now, call.OldOutputs))
}

// retargeted reports whether the preflight gate has been given another kubeconfig or context.
func (k Kind[A]) retargeted(old, now Shared) bool {
	return k.Type == typePreflight && old.Connection.Live() && now.Connection.Live() && old.Connection.Target != now.Connection.Target
}
