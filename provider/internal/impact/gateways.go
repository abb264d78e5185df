package impact

import (
	"context"
	"slices"
	"strings"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/crd/gatewayapi"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// CRDs says which CRDs the inputs bring. They decide whether the controller serves Gateways.
type CRDs struct {
	// Controller is the version of the new pods.
	Controller string
	// OfChart are the chart's own CRDs. GatewayAPI is nil unless the inputs ask for that API's.
	OfChart    []manifest.CRD
	GatewayAPI *gatewayapi.Source
	// Flags are those that the inputs give the new pods, or that the write of their Deployment does.
	Flags map[string]string
	// MoreMayCome says that this is a preview, and that the component waits for resources that may bring further CRDs.
	MoreMayCome bool
}

// gateways is what a change does to the cluster's Gateways.
type gateways struct {
	// read says that there was a reason to read the CRDs. before and after are those that the old and the new pods find as they start.
	read          bool
	before, after []gatewayapi.CRD
	held          []gatewayapi.WatchedGateway
}

// forcedGates lists the feature gates that need CRDs of the Gateway API, and that the new pods' flags switch on.
func (change Change) forcedGates() []string {
	gates := []string{lbc.GateALBGateways, lbc.GateNLBGateways, lbc.GateListenerSets}
	return slices.DeleteFunc(gates, func(gate string) bool { return change.CRDs.Flags[gate] != "true" })
}

func (change Change) readGateways(ctx context.Context, c *kube.Client) (g gateways, err error) {
	err = kube.EachServed(ctx, c, lbc.GatewayGroup+"/v1", "Gateway", func(o *kube.Meta) {
		if watched := change.Install.WatchNamespace; watched == "" || watched == o.Namespace {
			g.held = append(g.held, gatewayapi.WatchedGateway{Name: o.Namespace + "/" + o.Name, Finalizers: o.Finalizers})
		}
	})
	if err != nil || len(g.held) == 0 && change.CRDs.GatewayAPI == nil && len(change.forcedGates()) == 0 {
		return g, err
	}
	if g.before, err = gatewayapi.ReadCRDs(ctx, c); err != nil {
		return g, err
	}
	g.read = true
	if g.after = slices.Clone(g.before); change.CRDs.GatewayAPI != nil {
		plan, err := change.CRDs.GatewayAPI.Plan(ctx, c.Log.Info, change.CRDs.Controller, g.before)
		if g.after = plan.Result; err != nil {
			return g, err
		}
	}
	for _, own := range change.CRDs.OfChart {
		i := slices.IndexFunc(g.before, func(live gatewayapi.CRD) bool { return live.Name == own.Name })
		if i >= 0 && manifest.DroppedVersion(g.before[i].Status.StoredVersions, own.Versions) != "" {
			// The CRD's gate keeps the newer one.
			continue
		}
		var crd gatewayapi.CRD
		_, crd.Spec.Group, _ = strings.Cut(own.Name, ".")
		crd.Spec.Names.Kind = own.Kind
		for _, version := range own.Versions {
			crd.Spec.Versions = append(crd.Spec.Versions, gatewayapi.CRDVersion{Name: version, Served: true})
		}
		g.after = append(slices.DeleteFunc(g.after, func(live gatewayapi.CRD) bool { return live.Name == own.Name }), crd)
	}
	return g, nil
}

// checkGateways refuses a change after which the controller would silently stop serving Gateways that it serves now.
func (a Assessment) checkGateways() error {
	g := a.gateways
	if a.Install.Running == nil || gatewayapi.Lacks(a.Before.Settings.Version, g.before).Refusal(g.held) != nil {
		return nil
	}
	return gatewayapi.Lacks(a.CRDs.Controller, g.after).Refusal(g.held)
}

// checkGatewayGates refuses a feature gate that is switched on without its CRDs. Such pods get ready,
// and then either ignore the gate or, as leader, crash minutes later.
func (a Assessment) checkGatewayGates() error {
	if !a.gateways.read || a.CRDs.MoreMayCome {
		return nil
	}
	return gatewayapi.Lacks(a.CRDs.Controller, a.gateways.after).Forced(a.forcedGates())
}
