package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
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
	// policyLag is the same for a change to the policy of a role that has worked before.
	policyLag = 10 * time.Second
	// previewTimeout is the longest that a preview waits for AWS. It only foretells what `up` will meet.
	previewTimeout = 2 * time.Minute
)

// checkAWS proves that the pods have the role that the inputs name, and that they can call AWS. It returns
// a new proof of the call if that went well. The record keeps a proof until the pods' template or
// the iam input changes, so without --refresh only a bad call is tried again.
func checkAWS(
	ctx context.Context, r *run, args AdmissionArgs, running *appsv1.Deployment, record *install.Record, newRole bool,
) (proof string, err error) {
	if r.AWSCheck == AWSOff {
		return "", nil
	}
	role := awscheck.Role{Digest: args.Role, PodIdentity: args.PodIdentity, Created: r.MakesIAM}
	held, err := judgeRole(ctx, r, running, role)
	// Where there is only a doubt about the role, the call still says whether the controller works.
	if failure := reportAWS(r, held, err); failure != nil || err != nil || !held.Proven && !held.Unrecognised {
		return "", failure
	}

	subject := manifest.Digest(r.AWSCheck, r.Access, running.UID, running.Spec.Template)
	known := record.ProvenOnAWS == subject
	if known && !r.refreshed {
		return "", nil
	}
	called, err := callAWS(ctx, r, newRole)
	if err != nil || !called.Proven || known {
		return "", reportAWS(r, called, err)
	}
	return subject, nil
}

// callAWS has the running controller call AWS, again and again while the answer is one that may pass.
func callAWS(ctx context.Context, r *run, newRole bool) (verdict awscheck.Verdict, err error) {
	facts, err := awsFacts(ctx, r)
	if err != nil {
		return verdict, err
	}
	dryRun := func(binding manifest.Object) (string, error) { return r.DryRun(ctx, binding.Ref(), binding, nil) }
	start := time.Now()
	err = r.Wait(ctx, r.timeout(), func() (_ string, err error) {
		if verdict, err = awscheck.Ask(facts, dryRun); err != nil || time.Since(start) >= awsTimeout(r, verdict.Outlook, newRole) {
			return "", err
		}
		cause, _, _ := strings.Cut(verdict.Message, "\n")
		return "a call of the controller to AWS to pass: " + cause, nil
	})
	if kube.TimedOut(err) {
		return verdict, nil
	}
	return verdict, err
}

// reportAWS makes a warning or an error of a bad verdict, or of the failure to reach one, as awsCheck says.
func reportAWS(r *run, verdict awscheck.Verdict, unchecked error) error {
	if _, missing := kube.MissingPermission(unchecked); missing && r.preview {
		// Diff names all that a preview lacks in one warning.
		return unchecked
	}
	failure := errors.New(verdict.Message)
	switch {
	case unchecked != nil:
		failure = fmt.Errorf("awsCheck: the controller's access to AWS could not be checked: %w", unchecked)
	case verdict.Proven:
		return nil
	case verdict.Unrecognised:
		r.Log.Warn(verdict.Message)
		return nil
	}
	if r.AWSCheck == AWSWarn {
		r.Log.Warn(failure.Error())
		return nil
	}
	outlook := "The controller is installed, and the next `up` checks again. "
	if r.session.Adopting() {
		outlook = ""
	}
	return fmt.Errorf("%w\n%sIf its role is made later, as by resources that depend on this component, set `awsCheck: %q`", failure, outlook, AWSWarn)
}

// awsTimeout is how long to go on asking while the answers have this outlook. The program may have
// made a new role just now, even one that is not the component's.
func awsTimeout(r *run, outlook awscheck.Outlook, newRole bool) time.Duration {
	required := r.AWSCheck == AWSRequire
	switch {
	case outlook == awscheck.Lasting:
		return 0
	case outlook == awscheck.Transient && required && r.preview:
		return previewTimeout
	case outlook == awscheck.Transient && required:
		return r.timeout()
	case newRole && (r.MakesIAM || required):
		return iamLag
	case required:
		return policyLag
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
		Version:     install.VersionOf(state.Deployment),
		Region:      manifest.PodFlags(template.Spec)["aws-region"],
		RoleARN:     cmp.Or(template.Annotations[manifest.AnnotationPodRole], cmp.Or(account, &kube.Meta{}).Annotations[manifest.AnnotationRole]),
		PodIdentity: state.WantsPodIdentity(),
		Injected:    !slices.ContainsFunc(state.Fresh, givenNoRole),
		Fargate:     slices.ContainsFunc(state.Fresh, awscheck.OnFargate),
	}, err
}

func givenNoRole(pod *corev1.Pod) bool {
	env := awscheck.EnvOf(pod)
	return !env.HasPodIdentity() && env.IRSARole() == ""
}
