package gate

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/crd"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/crd/gatewayapi"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// A CRD's schema would be most of the stack's state, so these two gates apply CRDs and keep only
// names, versions and digests. They never delete one: that would delete its objects.
var (
	// CRD applies one of the chart's.
	CRD = Kind[CRDArgs]{
		Type: "awslbc:gate:Crd", deletesNothing: true, previews: true,
		pass: passCRD, reruns: crdReruns, compare: compareCRD, refresh: drifted,
		reasons: reasons{onChange: "applies the chart's CRD, unless the cluster's is newer", onDrift: "restores the CRD"},
	}
	// GatewayAPI applies those of the Gateway API.
	GatewayAPI = Kind[GatewayAPIArgs]{
		Type: "awslbc:gate:GatewayApi", Suffix: "gateway-api", deletesNothing: true, previews: true,
		pass: passGatewayAPI, compare: compareGatewayAPI, refresh: drifted,
		reasons: reasons{onChange: "applies the Gateway API's CRDs, but for those that the cluster has newer", onDrift: "restores the CRDs"},
	}
)

// CRDArgs stand for a definition.
type CRDArgs struct {
	manifest.CRD
	Digest string `json:"digest"`
}

// GatewayAPIArgs stand for a set of definitions, and for the version of the controller that needs them.
type GatewayAPIArgs struct {
	gatewayapi.Source
	Controller string `json:"controller"`
}

// CRDSettings decide between one of the chart's CRDs and the cluster's.
type CRDSettings struct {
	Release crd.Release `json:"release"`
	// Deployment is the controller's. Its release stands for that of a CRD which does not say its own.
	Deployment manifest.Ref `json:"deployment"`
	// Downgrade says that the user has allowed older CRDs over newer ones in this run.
	Downgrade bool `json:"downgrade,omitempty"`
}

func crdReruns(_, now Shared, before Outputs) bool { return before.Kept && now.Settings.CRDs.Downgrade }

// compareCRD restores a CRD that is missing. The preflight gate refuses one that is terminating.
func compareCRD(_ context.Context, op *operation, now CRDArgs) (Verdict, error) {
	if cluster := op.run.Snapshot; cluster != nil && cluster.Objects[manifest.CRDRef(now.Name)] == nil {
		return op.updateFor("the CRD " + now.Name + " is missing from the cluster"), nil
	}
	return Same, nil
}

func compareGatewayAPI(ctx context.Context, op *operation, _ GatewayAPIArgs) (Verdict, error) {
	_, missing, err := crd.Drifted(ctx, op.Client, op.before.Applied)
	if len(missing) == 0 {
		return Same, err
	}
	return op.updateFor("the CRD " + missing[0] + " is missing from the cluster, or is being deleted"), nil
}

func passCRD(ctx context.Context, op *operation, now CRDArgs, _ *CRDArgs) error {
	definition, ok := op.run.Definitions.Load(now.Digest)
	if !ok {
		return fmt.Errorf("the definition of %s is unknown, because a transform has changed this resource or its provider", now.Name)
	}
	ours := crd.Stamped(definition.(manifest.Object), op.CRDs.Release)
	found, err := crd.Observe(ctx, op.Client, now.Name, op.CRDs.Deployment)
	if err != nil {
		return err
	}
	keep, notice := crd.Decide(ours, found, op.CRDs.Downgrade)
	if notice != "" {
		op.Log.Warn(notice)
	} else if change := crd.DescribeChange(ours, found.Live); change != "" {
		op.Log.Info(change)
	}
	switch {
	case op.preview:
		return nil
	case keep:
		op.outputs.Kept = true
		return applyCRD(ctx, op, now.Name, nil)
	}
	return applyCRD(ctx, op, now.Name, ours)
}

func passGatewayAPI(ctx context.Context, op *operation, now GatewayAPIArgs, _ *GatewayAPIArgs) error {
	live, err := gatewayapi.ReadCRDs(ctx, op.Client)
	if err != nil {
		return err
	}
	plan, err := now.Plan(ctx, op.Log.Info, now.Controller, live)
	if err != nil {
		return err
	}
	if len(plan.Kept) > 0 {
		op.Log.Warn(strings.Join(plan.Kept, "\n"))
	}
	var names []string
	for _, definition := range plan.Apply {
		if names = append(names, definition.Name); !op.preview {
			if err := applyCRD(ctx, op, definition.Name, json.RawMessage(definition.Manifest)); err != nil {
				return err
			}
		}
	}
	if op.preview && len(names) > 0 {
		op.Log.Info("`up` applies these CRDs:\n  " + strings.Join(names, "\n  "))
	}
	return nil
}

// applyCRD notes the CRD in the outputs once it is served. With a nil definition it applies nothing.
func applyCRD(ctx context.Context, op *operation, name string, definition any) error {
	applied, err := crd.Apply(ctx, op.Client, name, definition)
	if err == nil {
		op.outputs.Applied = append(op.outputs.Applied, applied)
	}
	return err
}

// drifted names the CRDs that have been deleted or altered since the gate's last run.
func drifted(ctx context.Context, op *operation) ([]string, error) {
	altered, _, err := crd.Drifted(ctx, op.Client, op.before.Applied)
	return altered, err
}
