package install

import (
	"context"
	"slices"
	"strings"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install/gatewayapi"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install/risk"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// Gateways is what a change does to the cluster's Gateways.
type Gateways struct {
	// Before and After are the CRDs that the old and the new pods find as they start.
	Before, After []gatewayapi.CRD
	// Read says that there was a reason to read them.
	Read bool
	Held []gatewayapi.HeldGateway
}

// GatewayCRDs returns the live CRDs of the Gateway API, and those with which the controller extends it.
func GatewayCRDs(ctx context.Context, c *kube.Client) (crds []gatewayapi.CRD, err error) {
	var refs []manifest.Ref
	for _, group := range []string{lbc.GatewayGroup, lbc.GatewayAWSGroup} {
		resources, err := c.Resources(ctx, group)
		if err != nil {
			return nil, err
		}
		for _, resource := range resources {
			refs = append(refs, manifest.CRDRef(resource.Plural+"."+group))
		}
	}
	live, err := kube.GetAll[gatewayapi.CRD](ctx, c, refs)
	for _, crd := range live {
		crds = append(crds, *crd)
	}
	return crds, err
}

// gatewayGates are the feature gates that need CRDs of the Gateway API.
var gatewayGates = []string{lbc.GateALBGateways, lbc.GateNLBGateways, lbc.GateListenerSets}

// forcedGates lists those of gatewayGates that the flags switch on.
func forcedGates(settings risk.Settings) []string {
	return slices.DeleteFunc(slices.Clone(gatewayGates), func(gate string) bool { return settings.Flags[gate] != "true" })
}

func observeGateways(ctx context.Context, c *kube.Client, req Request) (g Gateways, err error) {
	forced := forcedGates(req.Settings)
	if written := req.writtenDeployment(); written != nil {
		forced = forcedGates(OutcomeOf(written).Settings)
	}

	err = kube.EachServed(ctx, c, lbc.GatewayGroup+"/v1", "Gateway", func(o *kube.Meta) {
		if watched := req.Install.WatchNamespace; watched == "" || watched == o.Namespace {
			g.Held = append(g.Held, gatewayapi.HeldGateway{Name: o.Namespace + "/" + o.Name, Finalizers: o.Finalizers})
		}
	})
	if err != nil || len(g.Held) == 0 && req.GatewayAPI == nil && len(forced) == 0 {
		return g, err
	}
	if g.Before, err = GatewayCRDs(ctx, c); err != nil {
		return g, err
	}
	g.Read = true
	if g.After = slices.Clone(g.Before); req.GatewayAPI != nil {
		plan, err := req.GatewayAPI.Plan(ctx, c.Log.Info, req.Controller, g.Before)
		if g.After = plan.Result; err != nil {
			return g, err
		}
	}
	for _, own := range req.CRDs {
		i := slices.IndexFunc(g.Before, func(live gatewayapi.CRD) bool { return live.Name == own.Name })
		if i >= 0 && manifest.DroppedVersion(g.Before[i].Status.StoredVersions, own.Versions) != "" {
			// The CRD's gate keeps the newer one.
			continue
		}
		var crd gatewayapi.CRD
		_, crd.Spec.Group, _ = strings.Cut(own.Name, ".")
		crd.Spec.Names.Kind = own.Kind
		for _, version := range own.Versions {
			crd.Spec.Versions = append(crd.Spec.Versions, gatewayapi.CRDVersion{Name: version, Served: true})
		}
		g.After = append(slices.DeleteFunc(g.After, func(live gatewayapi.CRD) bool { return live.Name == own.Name }), crd)
	}
	return g, nil
}

// checkGateways refuses a change after which the controller would silently stop serving Gateways
// that it serves now.
func checkGateways(req Request, cluster Snapshot) error {
	g := cluster.Gateways
	if cluster.Running == nil || gatewayapi.Lacks(VersionOf(cluster.Running), g.Before).Refusal(g.Held) != nil {
		return nil
	}
	return gatewayapi.Lacks(req.Controller, g.After).Refusal(g.Held)
}

// checkGatewayGates refuses a feature gate that is switched on without its CRDs. Such pods get ready,
// and then either ignore the gate or, as leader, crash minutes later.
func (s situation) checkGatewayGates() error {
	if !s.cluster.Gateways.Read || s.Preview && s.AfterCRDs {
		return nil
	}
	return gatewayapi.Lacks(s.Controller, s.cluster.Gateways.After).Forced(forcedGates(s.outcome().Settings))
}
