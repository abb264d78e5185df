package gate

import (
	"cmp"
	"context"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/adoption"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/health"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/health/awscheck"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/health/rollout"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/health/webhook"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/ownership"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/ownership/fields"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/retry"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/teardown"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/teardown/holders"
)

// Admission waits until the webhook answers, and then deletes what the install no longer has. It is the first gate to be
// deleted, so its delete applies the teardown policy.
var Admission = Kind[AdmissionArgs]{
	Type: "awslbc:gate:Admission", Suffix: "admission", earliestPhase: afterAllPhases, waits: true, movesWithCluster: true,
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

func passAdmission(ctx context.Context, op *operation, now AdmissionArgs, old *AdmissionArgs) error {
	in, err := ownership.Observe(ctx, op.Client, op.Subject)
	if err != nil {
		return err
	}
	pruning, err := planPruning(in)
	if err != nil {
		return refuse(err)
	}
	if err := op.run.Admit(ctx, Write{Phase: afterAllPhases, pruned: ownership.RefsOf(pruning.Remove)}); err != nil {
		return err
	}
	if err := webhook.Await(ctx, op.Client, op.Manifest(), op.timeout()); err != nil {
		return err
	}
	record, proof := cmp.Or(pruning.Record, in.Record), ""
	checkAccess := func() (err error) {
		check := op.accessCheck(ctx, now, in.Running)
		check.NewRole = old == nil || old.Role != now.Role || in.Record.Adopting
		proof, err = check.Run(ctx, in.Running, record.ProvenOnAWS)
		return err
	}
	takeFields := func() error { return fields.Take(ctx, op.Client, in.Claimed()) }
	prune := func() error { return op.prune(ctx, pruning) }

	steps := []func() error{takeFields, prune, checkAccess}
	if in.Record.Adopting {
		// An adoption can be undone until its commit, so there every check comes first.
		awaitLeader := func() error { return op.confirmLeader(ctx, nil) }
		commit := func() error { return op.run.Adoption.Commit(ctx, op.Client, in) }
		steps = []func() error{awaitLeader, checkAccess, takeFields, commit, prune}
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
	return record.Save(ctx, op.Client)
}

// afterAllPhases is the place of the admission gate.
const afterAllPhases = manifest.PhaseWebhooks + 1

func planPruning(in ownership.Install) (ownership.Pruning, error) {
	pruning, err := in.Prune()
	return pruning, cmp.Or(err, adoption.CheckAllWritten(in))
}

// prune deletes what the install no longer wants. The record is written afterwards, so that it still lists what a failed delete has left.
func (op *operation) prune(ctx context.Context, pruning ownership.Pruning) error {
	op.warn(pruning.Notices...)
	err := teardown.Remove(ctx, op.Client, pruning.Remove, teardown.PodWait{Timeout: teardown.StopTimeout, Staying: new(op.Manifest())})
	if err == nil && pruning.Record != nil {
		err = pruning.Record.Save(ctx, op.Client)
	}
	if err != nil {
		return err
	}
	return op.confirmLeader(ctx, pruning.Remove)
}

// confirmLeader waits for a leader, unless this run has seen one and has since removed nothing that bears on the election.
func (op *operation) confirmLeader(ctx context.Context, removed []ownership.Removal) error {
	bearsOnElection := func(o ownership.Removal) bool {
		return o.Kind == manifest.KindDeployment || o.APIVersion == rbacv1.SchemeGroupVersion.String()
	}
	if slices.ContainsFunc(removed, bearsOnElection) {
		// Until the API servers have heard, they still allow a renewal by a Role that is gone.
		if err := retry.Sleep(ctx, kube.PropagationDelay); err != nil {
			return err
		}
	} else if op.run.sawLeader.Load() {
		return nil
	}
	return rollout.AwaitLeader(ctx, op.Client, op.Names, rollout.State{}, op.timeout())
}

func (op *operation) accessCheck(ctx context.Context, args AdmissionArgs, running *appsv1.Deployment) health.AccessCheck {
	return health.AccessCheck{
		Client: op.Client, Mode: op.AWSCheck, Inputs: op.Access,
		Role:   awscheck.Role{Digest: args.Role, PodIdentity: args.PodIdentity, Created: op.MakesIAM},
		Repeat: op.run.refreshed.Load(), Final: !op.run.Adoption.Underway(), Preview: op.preview, Timeout: op.timeout(),
		ReadPods:    func() ([]awscheck.Pod, error) { return op.podCredentials(ctx, running) },
		FirstAnswer: func() (awscheck.Verdict, error) { return op.askAWS(ctx, running) },
	}
}

// admissionReruns holds when the controller's access to AWS must be proven again.
func admissionReruns(old, now Shared, _ Outputs) bool {
	return old.Settings.Access != now.Settings.Access || old.Settings.AWSCheck != now.Settings.AWSCheck
}

// compareAdmission asks for a run if something is left to prune, the webhook does not answer, or AWS has come to accept the controller.
func compareAdmission(ctx context.Context, op *operation, now AdmissionArgs) (Verdict, error) {
	in, err := op.liveInstall(ctx)
	if err != nil {
		return Same, err
	}
	changing := op.run.changing.Load()
	if cause := unfinishedWork(planPruning(in)); cause != "" && changing {
		// This run's own steps are the cause.
		return Update, nil
	} else if cause != "" {
		return op.updateFor(cause), nil
	}
	if op.isAsleep(ctx) {
		return Same, nil
	}
	if failure, err := op.probeWebhook(ctx); failure != "" || err != nil {
		if failure != "" && !changing {
			op.Log.Warn("the webhook does not answer, so `up` waits for it: " + failure)
		}
		return updateIf(failure != ""), err
	}
	proof, err := op.accessCheck(ctx, now, in.Running).Run(ctx, in.Running, in.Record.ProvenOnAWS)
	// Only a run of the gate records that AWS has come to accept the controller. A later proof, as
	// after `kubectl rollout restart`, is not worth a change in a drift job.
	if proof != "" && in.Record.ProvenOnAWS == "" {
		return op.updateFor("AWS now accepts the controller, and the install's record does not say so yet"), err
	}
	return Same, err
}

// unfinishedWork says what the end of an `up` would refuse or do, or returns "".
func unfinishedWork(pruning ownership.Pruning, refused error) string {
	switch {
	case refused != nil:
		return refused.Error()
	case len(pruning.Remove) > 0:
		return "the install no longer needs these objects:" + manifest.Listed(ownership.RefsOf(pruning.Remove))
	case pruning.Record != nil:
		return "the install's record is out of date: the last `up` did not finish, or an object has been made again since"
	}
	return ""
}

// isAsleep reports whether no pod can run, as when the cluster has no nodes. The rollout gate reports a failure to find out.
func (op *operation) isAsleep(ctx context.Context) bool {
	pods, _ := op.podHealth(ctx)
	return pods.Asleep != ""
}

// raiseAlarms warns of what harms nothing yet and what no `up` can repair. It does so only under
// --refresh, so that a drift job fails and a plain run still shows nothing.
func raiseAlarms(ctx context.Context, op *operation) (raised bool, err error) {
	if !op.run.refreshed.Load() || op.run.Snapshot == nil || op.isAsleep(ctx) {
		return false, nil
	}
	edits, err := health.Edits(ownership.Identify(op.Subject, *op.run.Snapshot), func(ref manifest.Ref) (*map[string]any, error) {
		return kube.Get[map[string]any](ctx, op.Client, ref)
	})
	if err != nil {
		return false, err
	}
	if len(edits) > 0 {
		op.Log.Warn("these settings were made outside the program, and `up` leaves them. Undo each, or add it to the inputs:\n  " +
			strings.Join(edits, "\n  "))
	}
	overdue, err := webhook.RenewalWarning(ctx, op.Client, op.Names)
	if overdue != "" {
		op.Log.Warn(overdue)
	}
	// The component has warned of a provided certificate's end.
	return len(edits) > 0 || overdue != "" || op.run.CertificateExpiresSoon, err
}
