package iam

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/eks"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// maxManagedPolicy is IAM's limit on a managed policy, in characters other than white space.
const maxManagedPolicy = 6144

// PolicyArgs are the inputs of getIamPolicy.
type PolicyArgs struct {
	ChartVersion          string `pulumi:"chartVersion,optional"`
	Partition             string `pulumi:"partition,optional"`
	Scope                 text   `pulumi:"scope,optional"`
	ClusterName           string `pulumi:"clusterName,optional"`
	CertificateManagement bool   `pulumi:"certificateManagement,optional"`
	GlobalAccelerator     bool   `pulumi:"globalAccelerator,optional"`
	ResourceGroupsTagging bool   `pulumi:"resourceGroupsTagging,optional"`
}

// Policy returns the controller's permissions as one document. Bad input gives a problem.List.
func Policy(args PolicyArgs) (json, warning string, err error) {
	var problems problem.List
	controller, reason := controllerOf(cmp.Or(args.ChartVersion, lbc.NewestChart))
	if reason != "" {
		problems.Add("chartVersion", "%s", reason)
	}
	n := needs{
		Policy: lbc.Policy{
			Controller: controller,
			Partition:  cmp.Or(args.Partition, "aws"),
			Scope:      args.Scope.Or(lbc.ScopeFull).V,
			Cluster:    args.ClusterName,
		},
		features: features{args.CertificateManagement, args.GlobalAccelerator, args.ResourceGroupsTagging},
	}
	if !slices.Contains(lbc.Partitions, n.Partition) {
		problems.Add("partition", "%q is not an AWS partition; pass one of %s", n.Partition, strings.Join(lbc.Partitions, ", "))
	}
	check(&problems, "scope", args.Scope, checkScope)
	if n.Cluster != "" || n.Scope == lbc.ScopeCluster {
		check(&problems, "clusterName", prop.Of(n.Cluster), eks.ValidateClusterName)
	}
	if err := problems.Err(); err != nil {
		return "", "", err
	}

	var grants []lbc.Grant
	for _, p := range n.parts() {
		grants = append(grants, p.grants...)
	}
	json, warning = allowing(grants), newerWarning(controller)
	if len(json) > maxManagedPolicy {
		warning = strings.TrimSpace(fmt.Sprintf("%s This policy has %d characters and a managed policy holds %d; "+
			"use it as a role's inline policy (aws.iam.RolePolicy), or let the component's iam input split it.",
			warning, len(json), maxManagedPolicy))
	}
	return json, warning, nil
}

// needs is all that decides the controller's permissions.
type needs struct {
	lbc.Policy
	features
}

// part is one managed policy. Together the parts would not fit into one.
type part struct {
	// suffix ends the child's name, which is stored in users' state.
	suffix string
	grants []lbc.Grant
}

const mainPolicy = "-policy"

func (n needs) parts() []part {
	base := n.Base()
	if n.taggingAPI {
		base = append(base, n.TaggingAPI()...)
	}
	parts := []part{{mainPolicy, base}}
	if n.certificates {
		parts = append(parts, part{"-policy-certificates", n.Certificates()})
	}
	if n.accelerator {
		parts = append(parts, part{"-policy-accelerator", n.Accelerator()})
	}
	return parts
}

func checkScope(scope string) string {
	if slices.Contains(lbc.Scopes, scope) {
		return ""
	}
	return fmt.Sprintf("%q is not a scope; use one of %s", scope, strings.Join(lbc.Scopes, ", "))
}
