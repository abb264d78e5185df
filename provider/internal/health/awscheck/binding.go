// Package awscheck proves that a running controller can use AWS. It does no I/O.
//
// The controller's mutating webhook looks up the target group of each new TargetGroupBinding, dry
// runs included, and puts AWS's error in its denial. So Ask has the caller dry-run a binding whose
// target group does not exist, and judges the error. Role checks that the pods act as the intended role.
package awscheck

import (
	"cmp"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// Facts describe the install that is checked. Only Namespace and ServiceAccount must be known.
type Facts struct {
	Namespace, ServiceAccount string
	// Version is the controller's, such as v3.8.0.
	Version string
	Region  string
	// RoleARN is the role that the pods should have, from the input iam or from the service account's annotation.
	RoleARN string
	// PodIdentity says that the role is meant to arrive by Pod Identity, not by IRSA.
	PodIdentity bool
	// Injected says that EKS gave every pod credentials, by Pod Identity or by IRSA.
	Injected bool
	// Fargate says that a pod runs on Fargate; see OnFargate.
	Fargate bool
}

// probedTargetGroup names a target group that does not exist. The check shows under this name in CloudTrail.
const probedTargetGroup = "awslbc-access-check"

// Ask has the controller call AWS. dryRun tries to create a binding, and returns the webhook's denial.
func Ask(f Facts, dryRun func(binding manifest.Object) (string, error)) (Verdict, error) {
	// A name is better than an ARN, which AWS calls invalid unless it has the caller's region and account.
	if version := lbc.ParseVersion(f.Version); version.Known() && !version.Before(lbc.SinceTargetGroupNames) {
		denial, err := dryRun(f.binding("targetGroupName", probedTargetGroup))
		// A CRD that is older than the controller, as skipCrds allows, drops the name before the webhook sees it.
		if a := answer(denial); !a.fromController() || !a.has("must provide either TargetGroupARN or TargetGroupName") {
			return Judge(denial, f), err
		}
	}
	denial, err := dryRun(f.binding("targetGroupARN", f.targetGroupARN()))
	return Judge(denial, f), err
}

// targetGroupARN makes up the parts that are not known. AWS then calls the ARN invalid, but only to a caller that it accepts.
func (f Facts) targetGroupARN() string {
	// An ARN that does not parse gives empty parts.
	role, _ := arn.Parse(f.RoleARN)
	return fmt.Sprintf("arn:%s:elasticloadbalancing:%s:%s:targetgroup/%s/0000000000000000",
		cmp.Or(role.Partition, "aws"), cmp.Or(f.Region, "us-east-1"), cmp.Or(role.AccountID, "000000000000"), probedTargetGroup)
}

// binding returns a TargetGroupBinding whose dry run has the controller's webhook call AWS. field is
// targetGroupName or targetGroupARN. The binding has no targetType, so that every version of the webhook
// begins by looking up the target group, and stops when that fails.
func (f Facts) binding(field, targetGroup string) manifest.Object {
	return manifest.Object{
		"apiVersion": lbc.ELBAPIVersion,
		"kind":       "TargetGroupBinding",
		"metadata":   map[string]any{"generateName": probedTargetGroup + "-", "namespace": f.Namespace},
		"spec":       map[string]any{"serviceRef": map[string]any{"name": probedTargetGroup, "port": 80}, field: targetGroup},
	}
}
