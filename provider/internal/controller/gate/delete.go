package gate

import (
	"cmp"
	"context"
	"fmt"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/adoption"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/allow"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/ownership"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/teardown"
)

// Delete removes all that was made after the gate, as far as it is proven to be the install's.
func (k Kind[A]) Delete(ctx context.Context, call Call) error {
	old, _, err := decodeBoth[A](call)
	if err != nil || k.deletesNothing || !old.Connection.Live() {
		return err
	}
	old.Connection = call.Run.renewed(old.Connection)
	// A cluster that has answered once is not gone.
	answered := false
	err = k.on(ctx, call, old, old, func(op *operation) error {
		// A delete takes nothing over, whatever the stored inputs say.
		op.MayTakeOver = false
		in, err := ownership.Observe(ctx, op.Client, op.Subject, teardown.Unlisted(op.Names)...)
		if answered = in.Answered; err != nil {
			return err
		}
		if in.Record != nil && cmp.Or(in.Record.Gates[k.Type], call.ID) != call.ID {
			// Another gate of this type has replaced this one, and stands for the install now.
			return nil
		}
		return op.delete(ctx, in, k.earliestPhase, old.firstRelease)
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

// delete ends the install in one of three ways: it undoes an adoption, hands the controller over to Helm, or tears it down.
// The first two are left to the preflight gate, which is the last to go.
func (op *operation) delete(ctx context.Context, in ownership.Install, earliestPhase manifest.Phase, firstRelease bool) (err error) {
	if err := in.CheckUnreadable(); err != nil {
		return err
	}
	req := teardown.Request{EarliestPhase: earliestPhase, Settings: teardown.NewestSettings(op.run.Teardown, in.Record, op.Teardown)}
	leaving := adoption.Leaving{
		Policy: req.Settings.Policy, StoredPolicy: op.Teardown.Policy, Identity: op.Identity, Recipe: op.Recipe, FirstRelease: firstRelease,
	}

	switch wrongCluster := whyNotToDelete(in, earliestPhase, firstRelease); {
	case wrongCluster != "" && ownership.ClusterIsGone():
		op.warn("nothing is deleted, as " + allow.ClusterGone + " allows: " + wrongCluster)
		return nil
	case wrongCluster != "":
		return ownership.RefuseCluster(wrongCluster, "pulumi destroy")
	case adoption.CanBeUndone(in) && len(in.Rivals) == 0:
		if !req.IsLast() {
			return nil
		}
		return adoption.PlanUndo(in, true).Apply(ctx, op.Client, op.timeout())
	case leaving.HandsOver(in):
		if err = leaving.Check(in); err == nil {
			err = teardown.Plan{Leaving: teardown.Leaving(in)}.Dismantle(ctx, op.Client, 0)
		}
		if err != nil || !req.IsLast() {
			return err
		}
		return leaving.HandOver(ctx, op.Client, in, op.timeout())
	}

	if req.Others, err = in.OtherControllers(ctx, op.Client); err != nil {
		return err
	}
	planFor := teardown.PlanFor
	if firstRelease {
		planFor = teardown.PlanForFirstRelease
	}
	plan, err := planFor(in, req)
	if err != nil {
		return err
	}
	if op.warn(plan.Notices...); req.IsLast() {
		op.warn(leaving.RetainedRole()...)
	}
	// Only the first gate to go applies the policy. An install of 0.1.0 has no ID, so the key has its Deployment too.
	key, released := [...]string{op.Host(), op.ID, op.DeploymentRef().ID()}, &op.run.registry.released
	if _, done := released.Load(key); plan.Release != nil && !done {
		if err := plan.Release.Apply(ctx, op.Client, op.Manifest()); err != nil {
			return err
		}
		released.Store(key, true)
	}
	return plan.Dismantle(ctx, op.Client, op.Teardown.Timeout())
}

// whyNotToDelete returns "" if the cluster is proven to be the install's.
func whyNotToDelete(in ownership.Install, earliestPhase manifest.Phase, firstRelease bool) string {
	switch {
	case !firstRelease:
		return in.WhyNotProvenHere()
	case earliestPhase == afterAllPhases && in.RunsForeignPods():
		// A state of 0.1.0 has no proof, and the first gate to go is the last that can stop Pulumi's own deletes.
		return ownership.NoSuchInstall + "something else installed the controller of " + in.Host
	}
	return ""
}
