package gate

import (
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
)

// Verdict is the result of a Diff.
type Verdict int

// The verdicts. Of two, the later holds.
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
func (r *run) updateFor(cause string) Verdict {
	if cause == "" {
		return Same
	}
	r.Log.Info("this gate runs because " + cause)
	return Update
}

// Diff compares the inputs with the state, and then the cluster with both. It writes nothing.
func (k Kind[A]) Diff(ctx context.Context, call Call) (Verdict, error) {
	old, now, err := decodeBoth[A](call)
	if err != nil {
		return Same, err
	}
	if !call.Offline {
		session := sessionOf(string(call.URN))
		session.compared.Store(true)
		if _, wasRefreshed := refreshed.Load(call.URN); wasRefreshed {
			session.refreshed.Store(true)
		}
	}
	verdict := k.compareInputs(call, old.Shared, now.Shared)
	// With a new kubeconfig even an update may turn out to be a move.
	settled := verdict != Same && !k.retargeted(old.Shared, now.Shared)
	compares := k.compare != nil && !settled && now.Args != nil
	if call.Offline || !k.knowsInstall(now) || !compares && k.alarms == nil {
		return verdict, nil
	}
	// Such a gate shows at preview what its run at `up` will meet, unless the cluster has been found not to answer.
	forecasts := call.Preview && !k.previews
	if forecasts && sessionOf(string(call.URN)).Snapshot == nil {
		return verdict, nil
	}

	err = k.on(ctx, call, old, now, func(r *run) error {
		if k.alarms != nil {
			raised, err := k.alarms(ctx, r)
			if verdict = max(verdict, updateIf(raised)); err != nil || !compares {
				return err
			}
		}
		found, err := k.compare(ctx, r, *now.Args)
		verdict = max(verdict, found)
		return err
	})
	if call.Preview && sessionOf(string(call.URN)).WarnOfPermissions(ctx, call.Log, err) {
		return verdict, nil
	}
	if err != nil && forecasts {
		return max(verdict, forecast(call, err)), nil
	}
	if err != nil && !errors.As(err, &refusal{}) && (call.Preview || skipped(call, now.Connection, err)) {
		return verdict, nil
	}
	return verdict, err
}

// forecast turns the error on which `up` would stop into a warning and a change. A preview may
// have fewer rights or a worse connection than `up`, and then says only that it does not know.
func forecast(call Call, err error) Verdict {
	if !apierrors.IsForbidden(err) && !kube.IsUnreachable(err) {
		call.Log.Warn("`up` will fail here: " + err.Error())
		return Update
	}
	if !sessionOf(string(call.URN)).unexamined.Swap(true) {
		call.Log.Warn("this preview could not check the controller's health: " + err.Error())
	}
	return Same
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
