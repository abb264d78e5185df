package iam

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/eks"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

const (
	maxTags     = 50
	maxTagKey   = 128
	maxTagValue = 256
)

// Validate returns every fault that can be found without calling AWS. It skips unknown values.
func (a Args) Validate() (problems problem.List) {
	prop.Check(&problems, "iam.roleArn", a.RoleArn, eks.ValidateRoleARN)
	prop.Check(&problems, "iam.scope", a.Scope, prop.OneOf(lbc.Scopes))
	if a.Irsa != nil {
		prop.Check(&problems, "iam.irsa.oidcProviderArn", a.Irsa.OidcProviderArn, checkOIDCProvider)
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

// CheckValues reports the chart values that would not work under the IAM policy. values is a prop tree.
func (a Args) CheckValues(values any) (problems problem.List) {
	if tagged := featureGate(values, lbc.GateRuleTagging); a.Scope.V == lbc.ScopeCluster && tagged.Known() && !tagged.V {
		problems.Add("featureGates.ListenerRulesTagging", "is off, but iam.scope %q lets the controller "+
			"change only the listeners and rules that it has tagged; remove this value", lbc.ScopeCluster)
	}
	return problems
}

func (r Role) validate(problems *problem.List, path string, scope text) {
	prop.Check(problems, path+".name", r.Name, checkRoleName)
	prop.Check(problems, path+".path", r.Path, checkPath)
	// This check comes before those of policyArns and policyStatements. Check would skip it after a fault in one of
	// them, whose paths begin with its own.
	prop.Check(problems, path+".policy", r.Policy, checkPolicy)
	if given(r.PermissionsBoundary) {
		prop.Check(problems, path+".permissionsBoundary", r.PermissionsBoundary, checkPolicyARN)
	}
	for i, arn := range r.PolicyArns {
		arn.Set = true // A null in the list is as wrong as an empty string.
		prop.Check(problems, fmt.Sprintf("%s.policyArns[%d]", path, i), arn, checkPolicyARN)
	}

	if r.Policy.Set && scope.Set {
		problems.Add("iam.scope", "applies only to the built-in policy, which %s.policy replaces; keep only one", path)
	}
	prop.Check(problems, path+".policyStatements", r.extraPolicy(), checkPolicy)
	checkStatements(problems, path+".policyStatements", r.PolicyStatements.V, "Resource")
	checkStatements(problems, path+".trustStatements", r.TrustStatements.V, "Principal")

	if len(r.Tags.V) > maxTags {
		problems.Add(path+".tags", "has %d tags; IAM allows %d", len(r.Tags.V), maxTags)
	}
	for _, key := range slices.Sorted(maps.Keys(r.Tags.V)) {
		switch {
		case strings.HasPrefix(strings.ToLower(key), "aws:"):
			problems.Add(path+".tags", "the key %q starts with aws:, which is reserved for AWS; rename it", key)
		case key == "" || len([]rune(key)) > maxTagKey:
			problems.Add(path+".tags", "the key %q must have 1 to %d characters", key, maxTagKey)
		case len([]rune(r.Tags.V[key].V)) > maxTagValue:
			problems.Add(path+".tags", "the value of %q is too long; IAM allows %d characters", key, maxTagValue)
		}
	}
}

// statements are IAM statements that the user has written. Each is a prop tree.
type statements = prop.Value[[]any]

// extraPolicy returns the document that holds policyStatements. It is not set if there are none.
func (r Role) extraPolicy() text {
	extra := r.PolicyStatements
	if !extra.Unknown && len(extra.V) == 0 {
		return text{}
	}
	return prop.Derive(func() string { return document(extra.V) }, extra, prop.MarksOf(extra.V))
}

// checkStatements checks that each statement has the keys that IAM requires, and no others. target is "Resource" in a
// permissions policy and "Principal" in a trust policy.
func checkStatements(problems *problem.List, path string, all []any, target string) {
	keys := []string{"Sid", "Effect", "Action", "NotAction", target, "Not" + target, "Condition"}
	for i, item := range all {
		path := fmt.Sprintf("%s[%d]", path, i)
		s, isObject := item.(map[string]any)
		if !isObject {
			if item != (prop.Unknown{}) {
				problems.Add(path, "is %s; pass an object with Effect, Action and %s", prop.Describe(item), target)
			}
			continue
		}
		if stray := sets.List(sets.KeySet(s).Delete(keys...)); len(stray) > 0 {
			problems.Add(path, "has %s; pass a single statement in IAM's JSON form, whose keys are %s",
				strings.Join(stray, ", "), strings.Join(keys, ", "))
			continue
		}
		if effect := prop.Leaf[string](s["Effect"]); !effect.Unknown && effect.V != "Allow" && effect.V != "Deny" {
			problems.Add(path+".Effect", `must be "Allow" or "Deny"`)
		}
		for _, key := range []string{"Action", target} {
			if (s[key] == nil) == (s["Not"+key] == nil) {
				problems.Add(path, "needs exactly one of %s and Not%[1]s", key)
			}
		}
	}
}

func checkPolicy(policy string) string {
	var parsed struct{ Statement any }
	switch err := json.Unmarshal([]byte(policy), &parsed); {
	case strings.HasPrefix(policy, "arn:"):
		return "is an ARN; pass the policy's JSON text, or list the ARN in policyArns to attach it as well"
	case err != nil || parsed.Statement == nil:
		return `is not a policy; pass JSON text of the form {"Version": "2012-10-17", "Statement": [...]}`
	}
	if size := len([]rune(strings.Join(strings.Fields(policy), ""))); size > maxManagedPolicy {
		return fmt.Sprintf("has %d characters and a managed policy holds %d; move some statements to a policy in policyArns", size, maxManagedPolicy)
	}
	return ""
}
