package gate

import (
	"context"
	"sync"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/health"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/health/awscheck"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/health/rollout"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/health/webhook"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/ownership"
)

// A checkup is what the gates' Diffs compare with. The engine compares the gates one after another, so a run reads
// all of it at once at the start, while the providers start. After a step has written, each part is read again when it is needed.
type checkup struct {
	snapshot    once[ownership.Snapshot]
	pods        once[rollout.Health]
	webhooks    once[webhook.Configs]
	probe       once[string]
	credentials once[[]awscheck.Pod]
	aws         once[awscheck.Verdict]
}

// once holds the result of a read that is made only once.
type once[T any] struct {
	sync.Once
	value T
	err   error
}

func (o *once[T]) get(read func() (T, error)) (T, error) {
	o.Do(func() { o.value, o.err = read() })
	return o.value, o.err
}

// startCheckup reads the parts in the background, beginning from the component's snapshot.
func (r *Run) startCheckup(ctx context.Context, result PreflightResult) {
	// Use the long timeout: a call to a dead webhook takes 30 s to fail.
	op, err := r.connect(result.Inputs, result.Preview, false, result.Log)
	if err != nil {
		return
	}
	_, _ = op.checkup.snapshot.get(func() (ownership.Snapshot, error) { return *r.Snapshot, nil })
	// Each gate reports the failure of the part that it needs.
	go func() { _, _ = op.podHealth(ctx) }()
	go func() { _, _ = op.probeWebhook(ctx) }()
	running := r.Snapshot.Running
	if running == nil || op.AWSCheck == health.AWSOff {
		return
	}
	if health.NamesRole(running) {
		go func() { _, _ = op.podCredentials(ctx, running) }()
	}
	if r.refreshed.Load() {
		go func() { _, _ = op.askAWS(ctx, running) }()
	}
}

// noteStep notes that the command has a step in the install. At `up` that makes the checkup out of date.
func (r *Run) noteStep(preview bool) {
	r.changing.Store(true)
	if !preview {
		r.checkup.Store(&checkup{})
	}
}

func (op *operation) liveInstall(ctx context.Context) (ownership.Install, error) {
	snapshot, err := op.checkup.snapshot.get(func() (ownership.Snapshot, error) {
		in, err := ownership.Observe(ctx, op.Client, op.Subject)
		return in.Snapshot, err
	})
	return ownership.Identify(op.Subject, snapshot), err
}

func (op *operation) podHealth(ctx context.Context) (rollout.Health, error) {
	return op.checkup.pods.get(func() (rollout.Health, error) {
		in, err := op.liveInstall(ctx)
		if err != nil {
			return rollout.Health{}, err
		}
		return rollout.CheckHealth(ctx, op.Client, op.Names, in.Running)
	})
}

func (op *operation) liveWebhooks(ctx context.Context) (webhook.Configs, error) {
	return op.checkup.webhooks.get(func() (webhook.Configs, error) { return webhook.Read(ctx, op.Client, op.Manifest()) })
}

// probeWebhook returns why the webhook does not answer, or "".
func (op *operation) probeWebhook(ctx context.Context) (string, error) {
	return op.checkup.probe.get(func() (string, error) {
		configs, err := op.liveWebhooks(ctx)
		if err != nil {
			return "", err
		}
		return configs.ProbeOnce(ctx, op.Client)
	})
}

func (op *operation) podCredentials(ctx context.Context, running *appsv1.Deployment) ([]awscheck.Pod, error) {
	return op.checkup.credentials.get(func() ([]awscheck.Pod, error) { return health.ReadCredentials(ctx, op.Client, running) })
}

func (op *operation) askAWS(ctx context.Context, running *appsv1.Deployment) (awscheck.Verdict, error) {
	return op.checkup.aws.get(func() (awscheck.Verdict, error) { return health.AskAWS(ctx, op.Client, running) })
}
