// Package awscheck proves that a running controller can use AWS. It does no I/O.
//
// The controller's mutating webhook looks up the target group of each new TargetGroupBinding, dry
// runs included, and puts AWS's error in its denial. So Ask has the caller dry-run one whose
// target group does not exist, and judges the error. Role says whose access that proves.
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
	// RoleARN is the role that the pods should have: that of iam, or of the service account's annotation.
	RoleARN string
	// PodIdentity says that the role is meant to arrive by Pod Identity, not by IRSA.
	PodIdentity bool
	// Injected says that EKS gave every pod credentials, by Pod Identity or by IRSA.
	Injected bool
	// Fargate says that a pod runs there; see OnFargate.
	Fargate bool
}

// Ask has the controller call AWS. dryRun tries to create a binding, and returns the webhook's denial.
func Ask(f Facts, dryRun func(binding manifest.Object) (string, error)) (Verdict, error) {
	// A name is better than an ARN, which AWS calls invalid unless it has the caller's region and account.
	version := lbc.ParseVersion(f.Version)
	byName := version.Known() && !version.Before(lbc.SinceTargetGroupNames)
	denial, err := dryRun(f.binding(byName))
	// A CRD that is older than the controller, as skipCrds allows, drops the name before the webhook sees it.
	if byName && answer(denial).missesTargetGroup() {
		denial, err = dryRun(f.binding(false))
	}
	return Judge(denial, f), err
}

func (f Facts) binding(byName bool) manifest.Object {
	if byName {
		return probeBinding(f.Namespace, "targetGroupName", probedTargetGroup)
	}
	return probeBinding(f.Namespace, "targetGroupARN", f.targetGroupARN())
}

// targetGroupARN makes up what is not known. AWS then calls the ARN invalid, but only to a caller that it accepts.
func (f Facts) targetGroupARN() string {
	partition, region, account := "aws", cmp.Or(f.Region, "us-east-1"), "000000000000"
	if role, err := arn.Parse(f.RoleARN); err == nil {
		partition, account = role.Partition, role.AccountID
	}
	return fmt.Sprintf("arn:%s:elasticloadbalancing:%s:%s:targetgroup/%s/0000000000000000", partition, region, account, probedTargetGroup)
}

// probedTargetGroup does not exist. It is what the call of a probeBinding shows as in CloudTrail.
const probedTargetGroup = "awslbc-access-check"

// probeBinding returns a TargetGroupBinding whose dry run has the controller's webhook call AWS. field is
// targetGroupName or targetGroupARN. The binding has no targetType, so that every version of the webhook
// begins with the lookup, and stops when that fails.
func probeBinding(namespace, field, targetGroup string) map[string]any {
	return map[string]any{
		"apiVersion": lbc.ELBAPIVersion,
		"kind":       "TargetGroupBinding",
		"metadata":   map[string]any{"generateName": probedTargetGroup + "-", "namespace": namespace},
		"spec":       map[string]any{"serviceRef": map[string]any{"name": probedTargetGroup, "port": int64(80)}, field: targetGroup},
	}
}
