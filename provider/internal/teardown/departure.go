package teardown

import (
	"context"
	"fmt"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/ownership"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/teardown/holders"
)

// CheckDeparture refuses to take the role from a controller that still has load balancers to delete. That is for
// an install that moves to another cluster: Pulumi gives the role to the new cluster first, and tears the old install down last.
// withBalancers are the objects that have a load balancer of the old controller's.
func CheckDeparture(in ownership.Install, policy string, withBalancers []manifest.Ref) error {
	if err := checkPolicy(policy); err != nil || policy == holders.PolicyOrphan || len(withBalancers) == 0 {
		return err
	}
	return fmt.Errorf("iam: this `up` moves the install and its role to another cluster, and the controller in %s could then not "+
		"delete the load balancers of these objects:%s\nNothing has changed. Delete them first, in an `up` with the old kubeconfig if "+
		"they are this stack's. Or, to leave load balancers that are not this stack's serving, run with %s=%s",
		in.Host, manifest.Listed(withBalancers), holders.EnvPolicy, holders.PolicyOrphan)
}

// WithLoadBalancers returns the Ingresses, Services and Gateways that have a load balancer of the install's controller.
func WithLoadBalancers(ctx context.Context, c *kube.Client, subject ownership.Subject) ([]manifest.Ref, error) {
	return holders.WithLoadBalancers(ctx, c, holders.Scope{Scope: subject.Scope, ReleaseName: subject.ReleaseName})
}
