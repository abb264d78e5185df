// Package iam gives the controller its AWS permissions: the policy, the role and the role's trust.
package iam

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/eks"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

type text = prop.Value[string]

// given treats "" as left out, which is what a program gets from a setting that it does not have.
func given(t text) bool { return t.Unknown || t.V != "" }

// Args is the component's iam input. Exactly one field is set.
type Args struct {
	RoleArn     text  `pulumi:"roleArn,optional"`
	Irsa        *Irsa `pulumi:"irsa,optional,plain"`
	PodIdentity *Role `pulumi:"podIdentity,optional,plain"`
}

// Irsa asks for a role that trusts the cluster's OIDC provider.
type Irsa struct {
	OidcProviderArn text `pulumi:"oidcProviderArn"`
	Role
}

// Role holds the settings of a role that the component creates.
type Role struct {
	Name                text                        `pulumi:"name,optional"`
	PermissionsBoundary text                        `pulumi:"permissionsBoundary,optional"`
	Tags                prop.Value[map[string]text] `pulumi:"tags,optional"`
	PolicyArns          []text                      `pulumi:"policyArns,optional,plain"`
}

const (
	maxTags     = 50
	maxTagKey   = 128
	maxTagValue = 256
)

// Validate returns every fault that can be seen without AWS. It skips unknown values.
func (a Args) Validate() (problems problem.List) {
	var forms []string
	if a.RoleArn.Set {
		forms = append(forms, "roleArn")
		check(&problems, "iam.roleArn", a.RoleArn, eks.ValidateRoleARN)
	}
	if a.Irsa != nil {
		forms = append(forms, "irsa")
		check(&problems, "iam.irsa.oidcProviderArn", a.Irsa.OidcProviderArn, checkOIDCProvider)
		a.Irsa.validate(&problems, "iam.irsa")
	}
	if a.PodIdentity != nil {
		forms = append(forms, "podIdentity")
		a.PodIdentity.validate(&problems, "iam.podIdentity")
	}
	switch {
	case len(forms) == 0:
		problems.Add("iam", "is empty; set one of roleArn, irsa and podIdentity, or leave iam out")
	case len(forms) > 1:
		problems.Add("iam", "sets %s; keep only one", strings.Join(forms, " and "))
	}
	return problems
}

func check(problems *problem.List, path string, value text, fault func(string) string) {
	if reason := fault(value.V); !value.Unknown && reason != "" {
		problems.Add(path, "%s", reason)
	}
}

func (r Role) validate(problems *problem.List, path string) {
	check(problems, path+".name", r.Name, checkRoleName)
	if given(r.PermissionsBoundary) {
		check(problems, path+".permissionsBoundary", r.PermissionsBoundary, checkPolicyARN)
	}
	for i, arn := range r.PolicyArns {
		check(problems, fmt.Sprintf("%s.policyArns[%d]", path, i), arn, checkPolicyARN)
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
