package gate

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/adopt"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/gate/teardown"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/gate/webhook"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/ownership"
)

// Admission waits until the webhook answers, and then deletes what the install no longer has. Its
// delete waits until the controller has released its load balancers.
var Admission = Kind[AdmissionArgs]{
	Type: "awslbc:gate:Admission", Suffix: "admission", downTo: manifest.PhaseWebhooks + 1, waits: true, movesWithCluster: true,
	pass: passAdmission, stale: admissionStale,
}

// AdmissionArgs change whenever the webhooks' certificate, the role, the set of objects or the teardown does.
type AdmissionArgs struct {
	Revision string            `json:"revision"`
	Teardown teardown.Settings `json:"teardown"`
	// Role is a digest of the pods' role.
	Role string `json:"role"`
	Owned
}

// inventory is the install as the cluster has it.
type inventory struct {
	live    ownership.Live
	running *appsv1.Deployment
	// missing lists what the controller cannot do without.
	missing []manifest.Ref
}

func takeInventory(ctx context.Context, r *run) (inv inventory, err error) {
	if inv.live, err = r.live(ctx); err != nil {
		return inv, err
	}
	for _, e := range r.Entries {
		if inv.live[e.Ref] == nil && !e.Shared && ownership.Vital(e.Ref) {
			inv.missing = append(inv.missing, e.Ref)
		}
	}
	if inv.running, err = kube.Get[appsv1.Deployment](ctx, r.Client, r.DeploymentRef()); inv.running == nil {
		return inv, err
	}
	mounted := r.SecretRef().Named(r.Namespace, manifest.PodSecret(inv.running.Spec.Template.Spec))
	secret, err := kube.Get[kube.Meta](ctx, r.Client, mounted)
	if secret == nil {
		inv.missing = append(inv.missing, mounted)
	}
	return inv, err
}

func passAdmission(ctx context.Context, r *run, now AdmissionArgs, old *AdmissionArgs) error {
	inv, err := takeInventory(ctx, r)
	if err != nil {
		return err
	}
	record := r.record()
	if len(inv.missing) > 0 || inv.running == nil || record == nil {
		return fmt.Errorf("the cluster lacks part of the install; run `pulumi up --refresh`:%s", manifest.Listed(inv.missing))
	}
	if err := webhook.Await(ctx, r.Client, r.manifest(), r.timeout()); err != nil {
		return err
	}
	if err := ownership.TakeFields(ctx, r.Client, inv.live); err != nil {
		return err
	}
	if err := teardown.Prune(ctx, r.Client, r.manifest(), record, r.Entries, inv.running); err != nil {
		return err
	}
	if record.Adopting {
		if err := adopt.Forget(ctx, r.Client, r.Names); err != nil {
			return err
		}
	}
	record.Finish(r.Claim, inv.live)
	if err := record.Save(ctx, r.Client); err != nil {
		return err
	}
	return checkAWS(ctx, r, inv.running, awsPatience(r, old == nil || old.Role != now.Role))
}

func admissionStale(ctx context.Context, r *run, _ AdmissionArgs) (bool, error) {
	inv, err := takeInventory(ctx, r)
	if record := r.record(); err != nil || len(inv.missing) > 0 || record == nil || !record.Finished(r.Claim, inv.live) {
		return err == nil, err
	}
	if answers, err := webhook.Answers(ctx, r.Client, r.manifest()); err != nil || !answers {
		return err == nil, err
	}
	return false, checkAWS(ctx, r, inv.running, awsPatience(r, false))
}
