package controller

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/eks"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/teardown"
)

const (
	// longestReleaseName is Helm's limit.
	longestReleaseName = 53
	longestTimeout     = 24 * 60 * 60
)

var vpcID = regexp.MustCompile(`^vpc-[0-9a-zA-Z]+$`)

// decode reads the inputs and checks all that needs no chart.
func decode(tree map[string]any) (inputs, problem.List) {
	in := inputs{tree: tree}
	problems := prop.Decode(tree, &in.Args)
	for i, p := range problems {
		if p.Path == "clusterName" && tree["clusterName"] == nil {
			problems[i].Reason = "is required; pass the name of the EKS cluster, such as cluster.name"
		}
	}

	text := func(check func(string) string, path ...any) {
		if value, ok := prop.Reveal(prop.At(tree, path...)).(string); ok {
			if reason := check(value); reason != "" {
				problems.Add(prop.Path(path).String(), "%s", reason)
			}
		}
	}
	text(eks.ValidateClusterName, "clusterName")
	text(eks.ValidateRegion, "region")
	text(checkVpcID, "vpcId")
	text(checkName(validation.DNS1123LabelMaxLength), "namespace")
	text(checkName(longestReleaseName), "releaseName")
	text(checkPolicy, "teardown", "policy")
	for _, path := range []prop.Path{{"readyTimeoutSeconds"}, {"teardown", "timeoutSeconds"}} {
		if seconds, ok := prop.Reveal(prop.At(tree, path...)).(int64); ok && (seconds < 1 || seconds > longestTimeout) {
			problems.Add(path.String(), "is %d; use 1 to %d seconds", seconds, longestTimeout)
		}
	}
	if prop.Has[prop.Secret](tree["releaseName"]) {
		problems.Add("releaseName", "is secret but names the objects, which Pulumi stores in plain text; pass it as an ordinary value")
	}
	if namespace := prop.Reveal(in.or(defaultNamespace, "namespace")); in.CreateNamespace && (namespace == defaultNamespace || namespace == "default") {
		problems.Add("createNamespace", "every cluster has the namespace %s; remove createNamespace, or set namespace", namespace)
	}

	problems = append(problems, in.Certificates.Validate(!in.unknown("certificates", "validityPeriodHours"))...)
	if in.IAM != nil {
		problems = append(problems, in.IAM.Validate()...)
	}
	return in, problems
}

func checkVpcID(id string) string {
	if vpcID.MatchString(id) {
		return ""
	}
	return fmt.Sprintf("%q is not a VPC ID; pass one such as vpc-0a1b2c3d4e5f67890, or leave vpcId out", id)
}

func checkName(longest int) func(string) string {
	return func(name string) string {
		if len(name) <= longest && len(validation.IsDNS1123Label(name)) == 0 {
			return ""
		}
		return fmt.Sprintf("%q is not a valid name; use 1 to %d lower-case letters, digits and hyphens", name, longest)
	}
}

func checkPolicy(policy string) string {
	if slices.Contains(teardown.Policies, policy) {
		return ""
	}
	return fmt.Sprintf("%q is not a policy; use one of %s", policy, strings.Join(teardown.Policies, ", "))
}
