package component

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/values"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/eks"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/gate"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install/holders"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

const (
	// longestReleaseName is Helm's limit.
	longestReleaseName = 53
	longestTimeout     = 24 * 60 * 60
)

// decode reads the inputs and checks all that needs no chart.
func decode(tree map[string]any) (a Args, problems problem.List) {
	problems = prop.Decode(tree, &a)
	if i := slices.IndexFunc(problems, func(p problem.Problem) bool { return p.Path == "clusterName" }); i >= 0 && !a.ClusterName.Set {
		problems[i].Reason = "is required; pass the name of the EKS cluster, such as cluster.name"
	}
	a.Namespace, a.ReleaseName = a.Namespace.Or(defaultNamespace), a.ReleaseName.Or(defaultReleaseName)

	check(&problems, "clusterName", a.ClusterName, eks.ValidateClusterName)
	check(&problems, "region", a.Region, eks.ValidateRegion)
	check(&problems, "vpcId", a.VpcID, checkVpcID)
	check(&problems, "namespace", a.Namespace, checkName(validation.DNS1123LabelMaxLength))
	check(&problems, "releaseName", a.ReleaseName, checkName(longestReleaseName))
	check(&problems, "readyTimeoutSeconds", a.ReadyTimeoutSeconds, checkTimeout)
	check(&problems, "teardown.timeoutSeconds", a.Teardown.V.TimeoutSeconds, checkTimeout)
	check(&problems, "teardown.policy", a.Teardown.V.Policy, oneOf(holders.Policies))
	check(&problems, "awsCheck", a.AWSCheck, oneOf(gate.AWSChecks))
	for i, allowed := range a.Allow.V {
		check(&problems, fmt.Sprintf("allow[%d]", i), allowed, oneOf(install.Allowances))
	}
	// A login that a preview does not know is none: the chart is then taken from the cache.
	if prop.Has[prop.Unknown]([]any{prop.At(tree, "chart", "username"), prop.At(tree, "chart", "password")}) {
		a.Chart.Username, a.Chart.Password = "", ""
	}
	if a.GatewayAPI != nil {
		problems = append(problems, a.GatewayAPI.Validate()...)
	}
	if a.ReleaseName.Secret {
		problems.Add("releaseName", "is secret but names the objects, which Pulumi stores in plain text; pass it as an ordinary value")
	}
	if namespace := a.Namespace.V; a.CreateNamespace && (namespace == defaultNamespace || namespace == "default") {
		problems.Add("createNamespace", "every cluster has the namespace %s; remove createNamespace, or set namespace", namespace)
	}

	problems = append(problems, a.Certificates.Validate()...)
	if a.IAM != nil {
		problems = append(problems, a.IAM.Validate()...)
	}
	return a, problems
}

// check passes over an input that is unknown, left out, or already found to be of the wrong type.
func check[T any](problems *problem.List, path string, v prop.Value[T], fault func(T) string) {
	if reason := fault(v.V); reason != "" && v.Known() && !under(*problems, path) {
		problems.Add(path, "%s", reason)
	}
}

func checkTimeout(seconds int64) string {
	if seconds >= 1 && seconds <= longestTimeout {
		return ""
	}
	return fmt.Sprintf("is %d; use 1 to %d seconds", seconds, longestTimeout)
}

func checkVpcID(id string) string {
	if rest, ok := strings.CutPrefix(id, "vpc-"); ok && !strings.Contains(rest, "-") && len(validation.IsDNS1123Label(strings.ToLower(rest))) == 0 {
		return ""
	}
	return fmt.Sprintf("%q is not a VPC ID; pass one such as vpc-0a1b2c3d4e5f67890, or leave vpcId out", id)
}

func checkName(longest int) func(string) string {
	return func(name string) string {
		if len(name) > longest || len(validation.IsDNS1123Label(name)) > 0 {
			return fmt.Sprintf("%q is not a valid name; use 1 to %d lower-case letters, digits and hyphens", name, longest)
		}
		if read, err := values.Documents([]byte("name: " + name)); err != nil || read[0]["name"] != name {
			return fmt.Sprintf("the chart writes %q without quotes, and YAML then does not read it as text; choose another name", name)
		}
		return ""
	}
}

func oneOf(choices []string) func(string) string {
	return func(choice string) string {
		if slices.Contains(choices, choice) {
			return ""
		}
		return fmt.Sprintf("%q is not known; use one of %s", choice, strings.Join(choices, ", "))
	}
}
