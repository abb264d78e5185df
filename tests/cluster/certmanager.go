package cluster

import (
	"context"
	"fmt"
	"os/exec"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/toolchain"
)

// StartCertManager installs cert-manager's CRDs and runs its controllers and CA injector until
// the cluster stops. Self-signed and CA issuers work; a ClusterIssuer reads its Secret from the
// namespace cert-manager. There is no cert-manager webhook, so only the CRDs' schemas validate.
func (c *Cluster) StartCertManager(ctx context.Context) error {
	crds, err := toolchain.CertManagerCRDs()
	if err != nil {
		return err
	}
	if err := c.runKubectl(ctx, "create", "--validate=false", "--filename="+crds); err != nil {
		return err
	}
	if err := c.runKubectl(ctx, "wait", "--for=condition=Established", "--timeout=2m", "--filename="+crds); err != nil {
		return err
	}
	if err := c.runKubectl(ctx, "create", "namespace", "cert-manager"); err != nil {
		return err
	}

	p, err := startProcess("cert-manager", nil, []string{"KUBECONFIG=" + c.adminKubeconfig()}, c.path("cert-manager.log"))
	if err != nil {
		return err
	}
	c.cleanups.add(p.kill)
	return p.await(ctx, p.logged("Starting workers"))
}

func (c *Cluster) runKubectl(ctx context.Context, args ...string) error {
	path, err := toolchain.Bin("kubectl")
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Env = []string{"KUBECONFIG=" + c.adminKubeconfig(), "HOME=" + c.state}
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("kubectl %s: %w: %s", args[0], err, output)
	}
	return nil
}
