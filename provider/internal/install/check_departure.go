package install

import (
	"fmt"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install/holders"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// checkDeparture refuses to take the role from a controller that still has load balancers to delete.
// Pulumi gives the role to the new cluster first, and tears the old install down last.
func (s situation) checkDeparture() error {
	release, err := s.release()
	if err != nil || release.Policy == holders.PolicyOrphan || len(s.cluster.Stranded) == 0 {
		return err
	}
	return fmt.Errorf("iam: this `up` moves the install and its role to another cluster, and the controller in %s could then not "+
		"delete the load balancers of these objects:%s\nNothing has changed. Delete them first, in an `up` with the old kubeconfig if "+
		"they are this stack's. Or, to leave load balancers that are not this stack's serving, run with %s=%s",
		s.cluster.Host, manifest.Listed(s.cluster.Stranded), holders.EnvPolicy, holders.PolicyOrphan)
}
