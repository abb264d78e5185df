package gate

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/awscheck"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/preflight"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/rollout"
)

// What a failed check of the controller's access to AWS does.
const (
	AWSWarn    = "warn"
	AWSRequire = "require"
	AWSOff     = "off"
)

// AWSChecks lists the values of the input awsCheck.
var AWSChecks = []string{AWSWarn, AWSRequire, AWSOff}

// iamLag is how long a new role or association may take to show. A fault that lasts longer is not that.
const iamLag = 90 * time.Second

// checkAWS has the running controller call AWS. The record remembers a good result, so only a bad
// one is tried again, and that needs no diff.
func checkAWS(ctx context.Context, r *run, running *appsv1.Deployment, patience time.Duration) error {
	record, subject := r.record(), manifest.Digest(r.AWSCheck, running.UID, running.Spec.Template)
	if r.AWSCheck == AWSOff || record.ProvenOnAWS == subject {
		return nil
	}
	facts, err := awsFacts(ctx, r)
	if err != nil {
		return err
	}
	var verdict awscheck.Verdict
	err = r.Wait(ctx, min(patience, r.timeout()), func() (string, error) {
		binding := awscheck.Binding(facts)
		answer, err := r.DryRun(ctx, binding.Ref(), binding, nil)
		if verdict = awscheck.Judge(answer, facts); err != nil || verdict.Proven || !verdict.MayPass {
			return "", err
		}
		return "AWS to accept the controller's new role", nil
	})
	switch {
	case err != nil && !kube.TimedOut(err):
		verdict.Message = "awsCheck: the controller's access to AWS could not be checked: " + err.Error()
	case verdict.Proven:
		record.ProvenOnAWS = subject
		return record.Save(ctx, r.Client)
	}
	if r.AWSCheck == AWSRequire {
		return errors.New(verdict.Message)
	}
	r.Log.Warn(verdict.Message)
	return nil
}

func awsFacts(ctx context.Context, r *run) (awscheck.Facts, error) {
	state, err := rollout.Observe(ctx, r.Client, r.Names)
	if err != nil {
		return awscheck.Facts{}, err
	}
	template := state.Deployment.Spec.Template
	account, err := kube.Get[kube.Meta](ctx, r.Client, manifest.CoreRef(manifest.KindServiceAccount, r.Namespace, template.Spec.ServiceAccountName))
	return awscheck.Facts{
		Namespace: r.Namespace, ServiceAccount: template.Spec.ServiceAccountName,
		Version:     preflight.SettingsOf(state.Deployment, nil, nil).Version,
		Region:      manifest.Flags(manifest.PodContainer(template.Spec).Args)["aws-region"],
		RoleARN:     cmp.Or(template.Annotations[manifest.AnnotationPodRole], cmp.Or(account, &kube.Meta{}).Annotations[manifest.AnnotationRole]),
		PodIdentity: state.WantsPodIdentity(),
		Injected:    !slices.ContainsFunc(state.Fresh, func(pod *corev1.Pod) bool { return !awscheck.HasPodIdentity(pod) && !awscheck.HasIRSA(pod) }),
		Fargate:     slices.ContainsFunc(state.Fresh, awscheck.OnFargate),
	}, err
}
