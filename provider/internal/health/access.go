// Package health says whether a controller works: its pods, its leader, its webhook, and its access to AWS.
package health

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

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/health/awscheck"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/parallel"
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
	// iamDelay is how long a new role or association may take to show. A fault that lasts longer is not that.
	iamDelay = 90 * time.Second
	// policyDelay is the same for a change to the policy of a role that has worked before.
	policyDelay = 10 * time.Second
	// previewTimeout is the longest that a preview waits for AWS. It only predicts what `up` will meet.
	previewTimeout = 2 * time.Minute
)

// AccessCheck is a check of the running controller's access to AWS.
type AccessCheck struct {
	*kube.Client
	// Mode is the input awsCheck, and Inputs a digest of the inputs that decide what the pods may do in AWS.
	Mode, Inputs string
	Role         awscheck.Role
	// NewRole says that the role is not that of the last `up`, and so may be too new to work.
	NewRole bool
	// Repeat asks for a call to AWS even if the last call of the same pods has passed.
	Repeat bool
	// Final says that a failure leaves the controller installed.
	Final   bool
	Preview bool
	Timeout time.Duration
	// ReadPods returns the result of ReadCredentials.
	ReadPods func() ([]awscheck.Pod, error)
	// FirstAnswer returns the result of a call of AskAWS, which may have been made ahead.
	FirstAnswer func() (awscheck.Verdict, error)
}

// Run proves that the pods have the role that the inputs name, and that they can call AWS. It returns a new proof if it has
// made a call that passed. A proof holds until the pods' template, iam or awsCheck changes, or the Deployment is made again.
func (a AccessCheck) Run(ctx context.Context, running *appsv1.Deployment, lastProof string) (proof string, err error) {
	if a.Mode == AWSOff {
		return "", nil
	}
	held, err := a.judgeRole(ctx, running)
	// If there is only a doubt about the role, the call still says whether the controller works.
	if failure := a.report(held, err); failure != nil || err != nil || !held.Proven && !held.Unrecognised {
		return "", failure
	}

	proof = manifest.Digest(a.Mode, a.Inputs, running.UID, running.Spec.Template)
	if proof == lastProof && !a.Repeat {
		return "", nil
	}
	called, err := a.callAWS(ctx, running)
	if err != nil || !called.Proven || proof == lastProof {
		return "", a.report(called, err)
	}
	return proof, nil
}

// callAWS has the running controller call AWS, again and again while the answer is one that may pass.
func (a AccessCheck) callAWS(ctx context.Context, running *appsv1.Deployment) (verdict awscheck.Verdict, err error) {
	ask, start := a.FirstAnswer, time.Now()
	err = a.Wait(ctx, a.Timeout, func() (_ string, err error) {
		if verdict, err = ask(); err != nil || time.Since(start) >= a.timeoutFor(verdict.Outlook) {
			return "", err
		}
		ask = func() (awscheck.Verdict, error) { return AskAWS(ctx, a.Client, running) }
		cause, _, _ := strings.Cut(verdict.Message, "\n")
		return "a call of the controller to AWS to pass: " + cause, nil
	})
	if kube.TimedOut(err) {
		return verdict, nil
	}
	return verdict, err
}

// report makes a warning or an error of a bad verdict, or of the failure to reach one, as awsCheck says.
func (a AccessCheck) report(verdict awscheck.Verdict, unchecked error) error {
	if _, missing := kube.MissingPermission(unchecked); missing && a.Preview {
		// The caller names all that a preview lacks in one warning.
		return unchecked
	}
	failure := errors.New(verdict.Message)
	switch {
	case unchecked != nil:
		failure = fmt.Errorf("awsCheck: the controller's access to AWS could not be checked: %w", unchecked)
	case verdict.Proven:
		return nil
	case verdict.Unrecognised:
		a.Log.Warn(verdict.Message)
		return nil
	}
	if a.Mode == AWSWarn {
		a.Log.Warn(failure.Error())
		return nil
	}
	outlook := "The controller is installed, and the next `up` checks again. "
	if !a.Final {
		outlook = ""
	}
	return fmt.Errorf("%w\n%sIf its role is made later, as by resources that depend on this component, set `awsCheck: %q`", failure, outlook, AWSWarn)
}

// timeoutFor is how long to go on asking while the answers have this outlook. The program may have
// made a new role just now, even one that is not the component's.
func (a AccessCheck) timeoutFor(outlook awscheck.Outlook) time.Duration {
	required := a.Mode == AWSRequire
	switch {
	case outlook == awscheck.Lasting:
		return 0
	case outlook == awscheck.Transient && required && a.Preview:
		return previewTimeout
	case outlook == awscheck.Transient && required:
		return a.Timeout
	case a.NewRole && (a.Role.Created || required):
		return iamDelay
	case required:
		return policyDelay
	}
	return 0
}

// AskAWS has the running controller call AWS once.
func AskAWS(ctx context.Context, c *kube.Client, running *appsv1.Deployment) (awscheck.Verdict, error) {
	facts, err := readFacts(ctx, c, running)
	if err != nil {
		return awscheck.Verdict{}, err
	}
	return awscheck.Ask(facts, func(binding manifest.Object) (string, error) { return c.DryRun(ctx, binding.Ref(), binding, nil) })
}

func readFacts(ctx context.Context, c *kube.Client, running *appsv1.Deployment) (awscheck.Facts, error) {
	template := running.Spec.Template
	readPods := parallel.Start(func() ([]*corev1.Pod, error) { return c.LivePodsOf(ctx, running) })
	account, err := kube.Get[kube.Meta](ctx, c, manifest.CoreRef(manifest.KindServiceAccount, running.Namespace, template.Spec.ServiceAccountName))
	pods, podsErr := readPods()
	return awscheck.Facts{
		Namespace: running.Namespace, ServiceAccount: template.Spec.ServiceAccountName,
		Version:     lbc.VersionOfImage(manifest.PodContainer(template.Spec).Image),
		Region:      manifest.PodFlags(template.Spec)["aws-region"],
		RoleARN:     cmp.Or(template.Annotations[manifest.AnnotationPodRole], cmp.Or(account, &kube.Meta{}).Annotations[manifest.AnnotationRole]),
		PodIdentity: manifest.WantsPodIdentity(template.Annotations),
		Injected:    !slices.ContainsFunc(pods, givenNoRole),
		Fargate:     slices.ContainsFunc(pods, awscheck.OnFargate),
	}, cmp.Or(err, podsErr)
}

func givenNoRole(pod *corev1.Pod) bool {
	env := awscheck.EnvOf(pod)
	return !env.HasPodIdentity() && env.IRSARole() == ""
}
