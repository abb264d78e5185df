package gate

import (
	"context"
	"fmt"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/ownership"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/teardown"
)

// checkMove judges the move of an install to another cluster. The gates are replaced for that, and the
// deletes of the old gates tear the install down in the cluster that it leaves.
func (op *operation) checkMove(ctx context.Context) error {
	old := op.former
	if op.DefaultProvider && !old.Settings.DefaultProvider {
		return refuseLostProvider(op.Host())
	}
	if op.preview {
		op.warn("`up` installs the controller in " + op.Host() + ", and then deletes these objects from the cluster that it leaves:" +
			manifest.Listed(ownership.Refs(op.Entries)))
	}
	if !old.Settings.MakesIAM || !op.MakesIAM || old.Install == nil {
		return nil
	}

	err := op.checkDeparture(ctx)
	switch {
	case err == nil || isRefusal(err):
		return err
	case kube.IsUnreachable(err) && old.Connection.DeletesUnreachable():
		return nil
	}
	// The cause is quoted and not wrapped, since it is not the new cluster that could not be reached.
	return fmt.Errorf("iam: the install's role is not moved while the cluster that it leaves may have load balancers: %s\nRun the command "+
		"again when that cluster answers. If it is gone for good, run with %s=true", err.Error(), kube.EnvDeleteUnreachable)
}

// checkDeparture asks the old cluster whether its controller can do without the role, which goes along to the new cluster.
func (op *operation) checkDeparture(ctx context.Context) error {
	old, err := op.run.connect(op.former, op.preview, op.preview, op.Log)
	if err != nil {
		return err
	}
	old.ID, old.Cluster = op.ID, op.Cluster
	in, err := ownership.Observe(ctx, old.Client, old.Subject)
	if err != nil {
		return err
	}
	if err := in.CheckUnreadable(); err != nil || !in.IsHere() {
		return refuse(err)
	}
	withBalancers, err := teardown.WithLoadBalancers(ctx, old.Client, in.Subject)
	if err != nil {
		return old.Explain(ctx, err)
	}
	return refuse(teardown.CheckDeparture(in, teardown.NewestSettings(op.run.Teardown, in.Record, old.Teardown).Policy, withBalancers))
}

// refuseLostProvider stops a move to wherever the default provider leads. A slip in the program, or a
// transform in TypeScript, is a likelier cause than the wish to move.
func refuseLostProvider(host string) error {
	return refusal{fmt.Errorf("the program no longer passes a Kubernetes provider to this component, and the default provider leads "+
		"to another cluster, %s. This `up` would install the controller there, and remove it from its own cluster.\n"+
		"Nothing has changed. Pass the provider of the install's cluster in the option `providers`. If a TypeScript program passes it "+
		"already, a transform has dropped it: use awslbc's npm package and not a locally generated SDK, or have the transform return "+
		"undefined for components. To move the install on purpose, pass an explicit provider for the new cluster", host)}
}
