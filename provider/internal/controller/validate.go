package controller

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/values"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/controller/gate"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/eks"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/health"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/teardown/holders"
)

const (
	// longestReleaseName is Helm's limit.
	longestReleaseName = 53
)

// decode reads the inputs and checks all that needs no chart.
func decode(tree map[string]any) (a Args, problems problem.List) {
	problems = prop.Decode(tree, &a)
	if i := slices.IndexFunc(problems, func(p problem.Problem) bool { return p.Path == "clusterName" }); i >= 0 && !a.ClusterName.Set {
		problems[i].Reason = "is required; pass the name of the EKS cluster, such as cluster.name"
	}
	a.Namespace, a.ReleaseName = a.Namespace.Or(defaultNamespace), a.ReleaseName.Or(defaultReleaseName)

	prop.Check(&problems, "clusterName", a.ClusterName, eks.ValidateClusterName)
	prop.Check(&problems, "region", a.Region, eks.ValidateRegion)
	prop.Check(&problems, "vpcId", a.VpcID, checkVpcID)
	prop.Check(&problems, "namespace", a.Namespace, checkName(validation.DNS1123LabelMaxLength))
	prop.Check(&problems, "releaseName", a.ReleaseName, checkName(longestReleaseName))
	prop.Check(&problems, "readyTimeoutSeconds", a.ReadyTimeoutSeconds, prop.TimeoutSeconds)
	prop.Check(&problems, "teardown.timeoutSeconds", a.Teardown.V.TimeoutSeconds, prop.TimeoutSeconds)
	prop.Check(&problems, "teardown.policy", a.Teardown.V.Policy, prop.OneOf(holders.Policies))
	prop.Check(&problems, "awsCheck", a.AWSCheck, prop.OneOf(health.AWSChecks))
	for i, allowed := range a.Allow.V {
		prop.Check(&problems, fmt.Sprintf("allow[%d]", i), allowed, prop.OneOf(gate.Allowances))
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
