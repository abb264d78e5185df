package iam

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/eks"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
)

const (
	maxTags     = 50
	maxTagKey   = 128
	maxTagValue = 256
)

// Validate returns every fault that can be seen without AWS. It skips unknown values.
func (a Args) Validate() (problems problem.List) {
	check(&problems, "iam.roleArn", a.RoleArn, eks.ValidateRoleARN)
	check(&problems, "iam.scope", a.Scope, checkScope)
	if a.Irsa != nil {
		check(&problems, "iam.irsa.oidcProviderArn", a.Irsa.OidcProviderArn, checkOIDCProvider)
		a.Irsa.validate(&problems, "iam.irsa", a.Scope)
	}
	if a.PodIdentity != nil {
		a.PodIdentity.validate(&problems, "iam.podIdentity", a.Scope)
	}

	switch {
	case !a.RoleArn.Set && a.Irsa == nil && a.PodIdentity == nil:
		problems.Add("iam", "names no role; set one of roleArn, irsa and podIdentity, or leave iam out")
	case a.Irsa != nil && a.PodIdentity != nil:
		problems.Add("iam", "sets irsa and podIdentity; keep only one")
	case a.Irsa != nil && a.RoleArn.Set:
		problems.Add("iam", "sets roleArn and irsa; keep roleArn to use an existing role, or irsa to create one")
	case a.RoleArn.Set:
		if a.Scope.Set {
			problems.Add("iam.scope", "cannot change the existing role that roleArn names; remove it, "+
				"and give that role the policy that getIamPolicy returns for the scope")
		}
		if r := a.PodIdentity; r != nil && (given(r.Name) || given(r.Path) || given(r.PermissionsBoundary) ||
			r.Policy.Set || r.PolicyStatements.Set || r.TrustStatements.Set || len(r.PolicyArns) > 0) {
			problems.Add("iam.podIdentity", "has settings for a new role, but roleArn names an existing one; "+
				"keep only tags here, or remove roleArn")
		}
	}
	return problems
}

// CheckValues returns the chart's values, a prop tree, that the policy cannot work with.
func (a Args) CheckValues(values any) (problems problem.List) {
	if tagged := featureGate(values, lbc.GateRuleTagging); a.Scope.V == lbc.ScopeCluster && tagged.Known() && !tagged.V {
		problems.Add("values.controllerConfig.featureGates.ListenerRulesTagging", "is off, but iam.scope %q lets the controller "+
			"change only the listeners and rules that it has tagged; remove this value", lbc.ScopeCluster)
	}
	return problems
}

func check(problems *problem.List, path string, value text, fault func(string) string) {
	if reason := fault(value.V); value.Known() && reason != "" {
		problems.Add(path, "%s", reason)
	}
}

func (r Role) validate(problems *problem.List, path string, scope text) {
	check(problems, path+".name", r.Name, checkRoleName)
	check(problems, path+".path", r.Path, checkPath)
	if given(r.PermissionsBoundary) {
		check(problems, path+".permissionsBoundary", r.PermissionsBoundary, checkPolicyARN)
	}
	for i, arn := range r.PolicyArns {
		arn.Set = true // A null in the list is as wrong as an empty string.
		check(problems, fmt.Sprintf("%s.policyArns[%d]", path, i), arn, checkPolicyARN)
	}

	check(problems, path+".policy", r.Policy, checkPolicy)
	if r.Policy.Set && scope.Set {
		problems.Add("iam.scope", "shapes the policy that %s.policy replaces; keep only one", path)
	}
	checkStatements(problems, path+".trustStatements", r.TrustStatements.V, "Principal")
	checkStatements(problems, path+".policyStatements", r.PolicyStatements.V, "Resource")
	if extra := revealed(r.PolicyStatements); len(extra.V) > 0 {
		check(problems, path+".policyStatements", text{V: document(extra.V...), Marks: extra.Marks}, checkPolicy)
	}

	if len(r.Tags.V) > maxTags {
		problems.Add(path+".tags", "has %d tags; IAM allows %d", len(r.Tags.V), maxTags)
	}
	for _, key := range slices.Sorted(maps.Keys(r.Tags.V)) {
		switch {
		case strings.HasPrefix(strings.ToLower(key), "aws:"):
			problems.Add(path+".tags", "the key %q starts with aws:, which AWS keeps for itself; rename it", key)
		case key == "" || len([]rune(key)) > maxTagKey:
			problems.Add(path+".tags", "the key %q must have 1 to %d characters", key, maxTagKey)
		case len([]rune(r.Tags.V[key].V)) > maxTagValue:
			problems.Add(path+".tags", "the value of %q is too long; IAM allows %d characters", key, maxTagValue)
		}
	}
}
