package iam

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/eks"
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
	controller, reason := controllerOf(cmp.Or(args.ChartVersion, newest.String()))
	if reason != "" {
		problems.Add("chartVersion", "%s", reason)
	}
	n := needs{
		controller: controller, partition: cmp.Or(args.Partition, "aws"), scope: args.Scope.Or(scopeFull).V, cluster: args.ClusterName,
		features: features{args.CertificateManagement, args.GlobalAccelerator, args.ResourceGroupsTagging},
	}
	if !slices.Contains(partitions, n.partition) {
		problems.Add("partition", "%q is not an AWS partition; pass one of %s", n.partition, strings.Join(partitions, ", "))
	}
	check(&problems, "scope", args.Scope, checkScope)
	if n.cluster != "" || n.scope == scopeCluster {
		check(&problems, "clusterName", prop.Of(n.cluster), eks.ValidateClusterName)
	}
	if err := problems.Err(); err != nil {
		return "", "", err
	}

	var grants []grant
	for _, p := range n.parts() {
		grants = append(grants, p.grants...)
	}
	json, warning = n.permissions(grants), newerWarning(controller)
	if len(json) > maxManagedPolicy {
		warning = strings.TrimSpace(fmt.Sprintf("%s This policy has %d characters and a managed policy holds %d; "+
			"use it as a role's inline policy (aws.iam.RolePolicy), or let the component's iam input split it.",
			warning, len(json), maxManagedPolicy))
	}
	return json, warning, nil
}

// needs is all that decides the controller's permissions.
type needs struct {
	controller                *semver.Version
	partition, scope, cluster string
	features
}

// part is one managed policy. Together the parts would not fit into one.
type part struct {
	// suffix ends the child's name, which is stored in users' state.
	suffix string
	grants []grant
}

const mainPolicy = "-policy"

func (n needs) parts() []part {
	base, certificates := baseGrants, certificateGrants
	switch n.scope {
	case scopeCluster:
		base, certificates = clusterGrants(n.cluster), clusterCertificateGrants(n.cluster)
	case scopeTargets:
		base = targetsGrants(n.cluster)
	}
	if n.taggingAPI {
		base = slices.Concat(base, taggingAPIGrants)
	}
	parts := []part{{mainPolicy, base}}
	if n.certificates {
		parts = append(parts, part{"-policy-certificates", certificates})
	}
	if n.accelerator {
		parts = append(parts, part{"-policy-accelerator", acceleratorGrants})
	}
	return parts
}

func (n needs) permissions(grants []grant) string {
	var statements []any
	for _, g := range grants {
		s := statement{Effect: "Allow", Action: slices.DeleteFunc(slices.Clone(g.allow), n.lacks), Condition: g.when}
		if n.scope == scopeCluster {
			s.Condition = g.when.of(n.cluster)
		}
		for _, resource := range g.on {
			s.Resource = append(s.Resource, "arn:"+n.partition+":"+resource)
		}
		if s.Resource == nil {
			s.Resource = list{"*"}
		}
		statements = append(statements, s)
	}
	return document(statements...)
}

// lacks reports whether this controller does without an action in this partition.
func (n needs) lacks(action string) bool {
	since, dated := addedIn[action]
	if inISO, differs := addedInISO[action]; differs && strings.HasPrefix(n.partition, "aws-iso") {
		since, dated = inISO, true
	}
	return dated && (since == never || n.controller.LessThan(semver.MustParse(since)))
}
