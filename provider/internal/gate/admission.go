package gate

import (
	"cmp"
	"context"
	"errors"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/gate/teardown"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/gate/webhook"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install/holders"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// Admission waits until the webhook answers, and then deletes what the install no longer has. Its
// delete waits until the controller has released its load balancers.
var Admission = Kind[AdmissionArgs]{
	Type: "awslbc:gate:Admission", Suffix: "admission", downTo: manifest.PhaseWebhooks + 1, waits: true, movesWithCluster: true,
	pass: passAdmission, reruns: admissionReruns, compare: compareAdmission, alarms: raiseAlarms,
	reasons: reasons{
		onChange: "checks the webhook and the access to AWS, and deletes what the install no longer has",
		onRename: "checks the webhook under the component's new name",
		onDrift:  "checks the controller again, since it is not as the last run left it",
	},
}

// AdmissionArgs change whenever the pods, the webhooks' certificate, the role, the set of objects or the teardown does.
type AdmissionArgs struct {
	Revision string           `json:"revision"`
	Teardown holders.Settings `json:"teardown"`
	// Rollouts is the rollout gate's.
	Rollouts int `json:"rollouts,omitempty"`
	// Role is a digest of the role that the inputs name, and PodIdentity says that an association gives it to the pods.
	Role        string `json:"role"`
	PodIdentity bool   `json:"podIdentity,omitempty"`
	Owned
}

func passAdmission(ctx context.Context, r *run, now AdmissionArgs, old *AdmissionArgs) error {
	plan, cluster, err := r.decide(ctx, r.request(install.Finish))
	if err != nil {
		return err
	}
	if err := webhook.Await(ctx, r.Client, r.manifest(), r.timeout()); err != nil {
		return err
	}
	record, proof := cmp.Or(plan.FinishedRecord, cluster.Records.ByID(r.ID)), ""
	proveAccess := func() (err error) {
		proof, err = checkAWS(ctx, r, now, cluster.Running, record, old == nil || old.Role != now.Role || plan.Commit != nil)
		return err
	}
	finish := func() error {
		r.announce(plan)
		if err := r.carryOut(ctx, plan, teardown.Patience{Timeout: teardown.StopTimeout, Staying: new(r.manifest())}); err != nil {
			return err
		}
		return confirmLeader(ctx, r, plan)
	}

	steps := []func() error{finish, proveAccess}
	if plan.Commit != nil {
		// An adoption can be undone until it is finished, so there every check comes first.
		steps = []func() error{func() error { return confirmLeader(ctx, r, install.Plan{}) }, proveAccess, finish}
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	if proof == "" {
		return nil
	}
	record.ProvenOnAWS = proof
	return record.Save(ctx, r.Client)
}

// admissionReruns holds when the controller's access to AWS must be proven again.
func admissionReruns(old, now Shared, _ Outputs) bool {
	return old.Settings.Access != now.Settings.Access || old.Settings.AWSCheck != now.Settings.AWSCheck
}

func compareAdmission(ctx context.Context, r *run, now AdmissionArgs) (Verdict, error) {
	req := r.request(install.Finish)
	var cluster install.Snapshot
	if found := r.session.checkedUp(); found != nil {
		cluster = found.cluster
	} else {
		cluster = install.Observe(ctx, r.Client, req)
	}
	plan, err := planFor(req, cluster)
	if err != nil && !errors.As(err, &refusal{}) {
		return Same, err
	}
	switch cause := unfinishedWork(plan, err); {
	case cause == "":
		return compareHealth(ctx, r, now, cluster)
	case r.session.changing.Load():
		// This run's own steps are the cause.
		return Update, nil
	default:
		return r.updateFor(cause), nil
	}
}

// unfinishedWork says what the end of an `up` would refuse or do, or returns "".
func unfinishedWork(plan install.Plan, refused error) string {
	var unwanted []manifest.Ref
	for _, removal := range plan.Remove {
		unwanted = append(unwanted, removal.Ref)
	}
	switch {
	case refused != nil:
		return refused.Error()
	case len(unwanted) > 0:
		return "the install no longer needs these objects:" + manifest.Listed(unwanted)
	case plan.FinishedRecord != nil:
		return "the install's record is out of date: the last `up` did not finish, or an object has been made again since"
	}
	return ""
}
