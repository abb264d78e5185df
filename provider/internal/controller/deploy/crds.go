package deploy

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/render"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/controller/gate"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// crdGate takes the place of the Kubernetes resource that 0.1.0 had for the CRD. That
// is an update in place, which protect allows and which deletes nothing.
func (d *Deployment) crdGate(child render.Child) (pulumi.Resource, error) {
	args := gate.CRDArgs{CRD: manifest.DescribeCRD(child.Object), Digest: manifest.Digest(child.Object)}
	d.run.Definitions.Store(args.Digest, child.Object)
	aliases := []pulumi.Alias{{Type: pulumi.String(token(child))}}
	kind, settings := gate.CRD, gate.Settings{Attempt: d.Settings.Attempt}
	settings.CRDs = gate.CRDSettings{Release: d.Release, Deployment: d.Install.DeploymentRef(), Downgrade: d.command.MayDowngradeCRDs}
	kind.Suffix = child.Name
	// Dropping the gate deletes nothing, so protect would only block an older chart that lacks the CRD, or skipCrds.
	return registerGate(d, kind, settings, prop.Of(args), pulumi.RetainOnDelete(true), pulumi.Protect(false), pulumi.Aliases(aliases))
}

func (d *Deployment) gatewayAPIGate() (pulumi.Resource, error) {
	args := gate.GatewayAPIArgs{Source: *d.GatewayAPI, Controller: d.Controller}
	return registerGate(d, gate.GatewayAPI, gate.Settings{}, prop.Of(args), pulumi.RetainOnDelete(true), pulumi.Protect(false))
}
