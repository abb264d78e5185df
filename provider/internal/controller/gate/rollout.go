package gate

import (
	"context"
	"slices"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/health"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/health/rollout"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/ownership"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/ownership/fields"
)

// Rollout waits until only new, ready pods are left, the API server can call them, and one of them
// leads. Its delete removes the webhooks.
var Rollout = Kind[RolloutArgs]{
	Type: "awslbc:gate:Rollout", Suffix: "rollout", earliestPhase: manifest.PhaseWebhooks, waits: true,
	plan: planRollout, pass: passRollout, compare: compareRollout,
	reasons: reasons{
		onChange: "waits until the new pods are ready and one of them leads",
		onDrift:  "waits for pods that are not ready",
	},
}

// RolloutArgs change whenever the pods or their number do.
type RolloutArgs struct {
	Deployment string `json:"deployment"`
	Service    string `json:"service"`
	UID        string `json:"uid"`
	// Template is a digest of the pod template.
	Template string `json:"template"`
	Replicas int64  `json:"replicas,omitempty"`
	// Revision is the trust gate's.
	Revision string `json:"revision"`
}

func planRollout(_, _ *RolloutArgs, before Outputs) (*Outputs, error) {
	return &Outputs{Rollouts: before.Rollouts + 1}, nil
}

func passRollout(ctx context.Context, op *operation, _ RolloutArgs, _ *RolloutArgs) error {
	in, err := ownership.Observe(ctx, op.Client, op.Subject)
	if err == nil && op.Certificate == "" {
		// cert-manager would make its own Secret again.
		err = in.CheckMountedSecret()
	}
	if err != nil {
		return err
	}
	// Take the fields before the wait. If the rollout fails, fields that the provider's create still owned would spoil the next
	// preview.
	if err := fields.Take(ctx, op.Client, in.Claimed()); err != nil {
		return err
	}
	rolled, err := health.RollOut(ctx, op.Client, op.Manifest(), op.MakesIAM, op.timeout())
	// A Deployment that the install had under an earlier name keeps the Lease until the admission gate has removed it.
	retiring := func(e ownership.Entry) bool { return e.Kind == manifest.KindDeployment && !in.Wants(e.Ref) }
	if err != nil || in.Record != nil && slices.ContainsFunc(in.Record.Objects, retiring) {
		return err
	}
	// This comes last, so that its failure finds the rollout complete and admission working. At a
	// first install no webhook is registered for a controller that cannot lead.
	err = rollout.AwaitLeader(ctx, op.Client, op.Names, rolled, op.timeout())
	op.run.sawLeader.Store(err == nil)
	return err
}

// compareRollout asks for a run if the pods are not healthy. It also does so while they roll because this run
// has repaired an edit by hand, which changes none of the arguments.
func compareRollout(ctx context.Context, op *operation, _ RolloutArgs) (Verdict, error) {
	in, err := op.liveInstall(ctx)
	if err != nil {
		return Same, err
	}
	if op.run.changing.Load() && rollout.Underway(in.Running) {
		return Update, nil
	}
	pods, err := op.podHealth(ctx)
	if pods.Fault != "" && op.Certificate == "" && !op.run.changing.Load() {
		// Waiting does not help pods whose Secret is missing, unless this run or cert-manager makes it again.
		if err := in.CheckMountedSecret(); err != nil {
			return Same, err
		}
	}
	switch {
	case pods.Fault != "":
		op.Log.Warn("the controller is not healthy, so `up` waits for it: " + pods.Fault)
		return Update, nil
	case pods.Asleep != "":
		op.Log.Warn("the controller is asleep: " + pods.Asleep + "\nThis run changes nothing in it, and does not wait. " +
			"Until a pod is ready, the cluster refuses changes to Ingresses and LoadBalancer Services")
	}
	return Same, err
}
