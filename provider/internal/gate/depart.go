package gate

import (
	"context"
	"errors"
	"fmt"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
)

// checkDeparture asks the cluster that a move leaves, if the component's role goes along to the new one.
func checkDeparture(ctx context.Context, r *run) error {
	old := r.former
	if !old.Settings.MakesIAM || !r.MakesIAM || old.Install == nil {
		return nil
	}
	c, err := kube.Connect(old.Connection.Target, r.preview, r.Log)
	if err == nil {
		left := &run{Client: c, Guarded: *old.Install, Settings: old.Settings, session: r.session, stack: r.stack, preview: r.preview}
		left.stack.Was, left.stack.Retargeted = &left.Names, false
		_, _, err = left.decide(ctx, left.request(install.Depart))
	}

	switch {
	case err == nil || errors.As(err, &refusal{}):
		return err
	case kube.IsUnreachable(err) && old.Connection.DeletesUnreachable():
		return nil
	}
	// The cause is quoted and not wrapped, since it is not the new cluster that could not be reached.
	return fmt.Errorf("iam: the install's role is not moved while the cluster that it leaves may have load balancers: %s\nRun the command "+
		"again when that cluster answers. If it is gone for good, run with %s=true", err.Error(), kube.EnvDeleteUnreachable)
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
