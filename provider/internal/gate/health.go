package gate

import (
	"context"
	"strings"
	"sync"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/gate/rollout"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/gate/webhook"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
)

// This file says what a run finds of an install whose inputs have not changed. A gate that finds a
// fault says so and asks to run, at preview as at `up`.

// refreshed holds the URNs of the gates that this run has refreshed. The engine does that before
// the program runs, when there is no Session yet.
var refreshed sync.Map

// compareRollout also asks for a run after the repair of an edit by hand, which the arguments know nothing of.
func compareRollout(ctx context.Context, r *run, _ RolloutArgs) (Verdict, error) {
	r.session.followed.Store(true)
	if r.session.checkedUp() != nil {
		return Same, nil
	}
	deployment, err := kube.Get[appsv1.Deployment](ctx, r.Client, r.DeploymentRef())
	if err != nil {
		return Same, err
	}
	if r.session.changing.Load() && rollout.Underway(deployment) {
		return Update, nil
	}
	health, err := rollout.Examine(ctx, r.Client, r.Names, deployment)
	switch {
	case health.Fault != "":
		r.Log.Warn("the controller is not healthy, so `up` waits for it: " + health.Fault)
		return Update, nil
	case health.Asleep != "":
		r.session.asleep.Store(true)
		r.Log.Warn("the controller is asleep: " + health.Asleep + "\nThis run changes nothing in it, and does not wait. " +
			"Until a pod is ready, the cluster refuses changes to Ingresses and LoadBalancer Services")
	}
	return Same, err
}

// compareHealth is the admission gate's part.
func compareHealth(ctx context.Context, r *run, now AdmissionArgs, cluster install.Snapshot) (Verdict, error) {
	if r.session.asleep.Load() {
		return Same, nil
	}
	if r.session.checkedUp() == nil {
		if verdict, err := compareWebhook(ctx, r); verdict != Same || err != nil {
			return verdict, err
		}
	}
	record := cluster.Records.ByID(r.ID)
	proof, err := checkAWS(ctx, r, now, cluster.Running, record, false)
	// Only a run of the gate records that AWS has come to accept the controller. A later proof, as
	// after `kubectl rollout restart`, is not worth a change in a drift job.
	if proof != "" && record.ProvenOnAWS == "" {
		return r.updateFor("AWS now accepts the controller, and the install's record does not say so yet"), err
	}
	return Same, err
}

func compareWebhook(ctx context.Context, r *run) (Verdict, error) {
	silence, err := webhook.Silence(ctx, r.Client, r.manifest())
	if silence != "" && !r.session.changing.Load() {
		r.Log.Warn("the webhook does not answer, so `up` waits for it: " + silence)
	}
	return updateIf(silence != ""), err
}

// raiseAlarms warns of what harms nothing yet and what no `up` can mend. It does so only under
// --refresh, so that a drift job fails and a plain run still shows nothing.
func raiseAlarms(ctx context.Context, r *run) (raised bool, err error) {
	if !r.refreshed || r.session.Snapshot == nil || r.session.asleep.Load() {
		return false, nil
	}
	edits, err := r.session.Snapshot.Edits(r.Claim)
	if err != nil {
		return false, err
	}
	if len(edits) > 0 {
		r.Log.Warn("these settings were made outside the program, and `up` leaves them. Undo each, or add it to the inputs:\n  " +
			strings.Join(edits, "\n  "))
	}
	overdue, err := webhook.Overdue(ctx, r.Client, r.Names)
	if overdue != "" {
		r.Log.Warn(overdue)
	}
	// The component has warned of a provided certificate's end.
	return len(edits) > 0 || overdue != "" || r.session.CertificateEnding, err
}
