package gate

import (
	"cmp"
	"context"
	"fmt"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/gate/teardown"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
)

// Leave removes all that was made after the gate, as far as it is proven to be the install's.
func (k Kind[A]) Leave(ctx context.Context, call Call) error {
	old, _, err := decodeBoth[A](call)
	if err != nil || k.keeps || !old.Connection.Live() {
		return err
	}
	old.Connection = sessionOf(string(call.URN)).renewed(old.Connection)
	// A cluster that has answered once is not gone.
	answered := false
	err = k.on(ctx, call, old, old, func(r *run) error {
		req := r.request(install.Destroy)
		req.Leaver = install.Leaver{Type: k.Type, ID: call.ID, DownTo: k.downTo}
		plan, cluster, err := r.decide(ctx, req)
		answered = cluster.Answered
		if err != nil {
			return err
		}
		r.announce(plan)
		return r.carryOut(ctx, plan, teardown.Patience{Timeout: min(teardown.StopTimeout, cmp.Or(r.Teardown.Timeout(), teardown.StopTimeout))})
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
