package gate

import (
	"context"
	"slices"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/gate/fields"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/gate/rollout"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/gate/webhook"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/retry"
)

// Rollout waits until only new, ready pods are left, the API server can call them, and one of them
// leads. Its delete removes the webhooks.
var Rollout = Kind[RolloutArgs]{
	Type: "awslbc:gate:Rollout", Suffix: "rollout", downTo: manifest.PhaseWebhooks, waits: true,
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

func passRollout(ctx context.Context, r *run, _ RolloutArgs, _ *RolloutArgs) error {
	r.session.followed.Store(true)
	// Before the wait, so that the preview of the fix for a failed rollout is not spoilt by the creator's fields.
	if err := takeFields(ctx, r); err != nil {
		return err
	}
	state, err := rollout.Observe(ctx, r.Client, r.Names)
	if err != nil {
		return err
	}
	// Outdated pods may never get ready, so they are looked for before the wait too.
	if _, err := renew(ctx, r, state, 0); err != nil {
		return err
	}
	if state, err = rollout.Await(ctx, r.Client, r.manifest(), r.timeout()); err != nil {
		return err
	}
	restarted, err := renew(ctx, r, state, iamLag)
	if restarted && err == nil {
		state, err = rollout.Await(ctx, r.Client, r.manifest(), r.timeout())
	}
	if err != nil {
		return err
	}
	secret := manifest.PodSecret(state.Deployment.Spec.Template.Spec)
	if err := webhook.Rehearse(ctx, r.Client, r.manifest(), secret, r.timeout()); err != nil {
		return err
	}
	return awaitLeader(ctx, r, state)
}

// awaitLeader comes last, so that its failure finds the rollout complete and admission working. At a
// first install no webhook is registered for a controller that cannot lead.
func awaitLeader(ctx context.Context, r *run, rolled rollout.State) error {
	records, err := install.ReadRecords(ctx, r.Client)
	if err != nil {
		return err
	}
	// A Deployment that the install had under an earlier name keeps the Lease until the admission gate has removed it.
	retiring := func(e install.Entry) bool {
		return e.Kind == manifest.KindDeployment && !slices.ContainsFunc(install.Refs(r.Entries), e.Same)
	}
	if record := records.ByID(r.ID); record != nil && slices.ContainsFunc(record.Objects, retiring) {
		return nil
	}
	err = rollout.AwaitLeader(ctx, r.Client, r.Names, rolled, r.timeout())
	r.session.sawLeader.Store(err == nil)
	return err
}

// confirmLeader is for the admission gate, once it has carried out its plan. It waits for a leader
// unless this run has seen one already, and has removed nothing since that bears on the election.
func confirmLeader(ctx context.Context, r *run, plan install.Plan) error {
	bearsOnElection := func(o install.Removal) bool {
		return o.Kind == manifest.KindDeployment || o.APIVersion == rbacv1.SchemeGroupVersion.String()
	}
	if slices.ContainsFunc(plan.Remove, bearsOnElection) {
		// Until the API servers have heard, they still allow a renewal by a Role that is gone.
		if err := retry.Sleep(ctx, kube.NewsLag); err != nil {
			return err
		}
	} else if r.session.sawLeader.Load() {
		return nil
	}
	return rollout.AwaitLeader(ctx, r.Client, r.Names, rollout.State{}, r.timeout())
}

func takeFields(ctx context.Context, r *run) error {
	own := slices.DeleteFunc(slices.Clone(r.Entries), func(e install.Entry) bool { return e.Shared || e.Ref == r.SecretRef() })
	live, err := kube.GetAll[kube.Meta](ctx, r.Client, install.Refs(own))
	if err != nil {
		return err
	}
	return fields.Take(ctx, r.Client, live)
}

// renew restarts outdated pods. It gives an association that the component has made the time to take effect.
func renew(ctx context.Context, r *run, state rollout.State, patience time.Duration) (restarted bool, err error) {
	why := ""
	err = r.Wait(ctx, min(patience, r.timeout()), func() (_ string, err error) {
		if why, err = state.Outdated(ctx, r.Client); why != "" || !r.MakesIAM || !state.LacksIdentity() {
			return "", err
		}
		return "EKS to see the Pod Identity association", err
	})
	switch {
	case why != "":
		return true, rollout.Restart(ctx, r.Client, r.Names, why)
	case kube.TimedOut(err):
		// The check of the access to AWS names the cause.
		return false, nil
	}
	return false, err
}
