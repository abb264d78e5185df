package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/gate/awscheck"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/gate/rollout"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// What a failed check of the controller's access to AWS does.
const (
	AWSWarn    = "warn"
	AWSRequire = "require"
	AWSOff     = "off"
)

// AWSChecks lists the values of the input awsCheck.
var AWSChecks = []string{AWSWarn, AWSRequire, AWSOff}

const (
	// iamLag is how long a new role or association may take to show. A fault that lasts longer is not that.
	iamLag = 90 * time.Second
	// awsBlip is how long throttling, or a webhook that does not answer, is waited out.
	awsBlip = 10 * time.Second
)

// checkAWS has the running controller call AWS, and returns a new proof if that went well. The record
// keeps a proof until the pods or the iam input change, so only a bad result is tried again.
func checkAWS(ctx context.Context, r *run, running *appsv1.Deployment, record *install.Record, patience time.Duration) (proof string, err error) {
	subject := manifest.Digest(r.AWSCheck, r.Access, running.UID, running.Spec.Template)
	if r.AWSCheck == AWSOff || record.ProvenOnAWS == subject {
		return "", nil
	}
	facts, err := awsFacts(ctx, r)
	if err != nil {
		return "", err
	}
	var verdict awscheck.Verdict
	err = r.Wait(ctx, min(patience, r.timeout()), func() (string, error) {
		binding := awscheck.Binding(facts)
		answer, err := r.DryRun(ctx, binding.Ref(), binding, nil)
		verdict = awscheck.Judge(answer, facts)
		if err != nil || !verdict.MayPass {
			return "", err
		}
		return "AWS to accept the controller's role", nil
	})

	failure := errors.New(verdict.Message)
	switch {
	case err != nil && !kube.TimedOut(err):
		failure = fmt.Errorf("awsCheck: the controller's access to AWS could not be checked: %w", err)
	case verdict.Proven:
		return subject, nil
	case verdict.Unrecognised:
		r.Log.Warn(verdict.Message)
		return "", nil
	}
	if r.AWSCheck == AWSWarn {
		r.Log.Warn(failure.Error())
		return "", nil
	}
	return "", fmt.Errorf("%w\nThe controller is installed, and the next `up` checks again. If its role is made later, "+
		"as by resources that depend on this component, set `awsCheck: %q`", failure, AWSWarn)
}

// awsPatience is how long to wait for answers that may pass. The program may have made a new role
// just now, even one that is not the component's.
func awsPatience(r *run, newRole bool) time.Duration {
	switch {
	case newRole && (r.MakesIAM || r.AWSCheck == AWSRequire):
		return iamLag
	case r.AWSCheck == AWSRequire:
		return awsBlip
	}
	return 0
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
		Version:     install.SettingsOf(state.Deployment, nil, nil).Version,
		Region:      manifest.PodFlags(template.Spec)["aws-region"],
		RoleARN:     cmp.Or(template.Annotations[manifest.AnnotationPodRole], cmp.Or(account, &kube.Meta{}).Annotations[manifest.AnnotationRole]),
		PodIdentity: state.WantsPodIdentity(),
		Injected:    !slices.ContainsFunc(state.Fresh, func(pod *corev1.Pod) bool { return !awscheck.HasPodIdentity(pod) && !awscheck.HasIRSA(pod) }),
		Fargate:     slices.ContainsFunc(state.Fresh, awscheck.OnFargate),
	}, err
}
