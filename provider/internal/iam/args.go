// Package iam gives the controller its AWS permissions: the policy, the role and the role's trust.
package iam

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/eks"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
)

// Args is the component's iam input. Exactly one field is set. Any string in it may be unknown.
type Args struct {
	RoleArn     *string      `pulumi:"roleArn,optional"`
	Irsa        *Irsa        `pulumi:"irsa,optional,plain"`
	PodIdentity *PodIdentity `pulumi:"podIdentity,optional,plain"`
}

// Irsa asks for a role that trusts the cluster's OIDC provider.
type Irsa struct {
	OidcProviderArn string `pulumi:"oidcProviderArn"`
	Role
}

// PodIdentity asks for a role and an EKS Pod Identity association.
type PodIdentity struct {
	Role
}

// Role holds the settings of a role that the component creates.
type Role struct {
	Name                string            `pulumi:"name,optional"`
	PermissionsBoundary string            `pulumi:"permissionsBoundary,optional"`
	Tags                map[string]string `pulumi:"tags,optional"`
	PolicyArns          []string          `pulumi:"policyArns,optional,plain"`
}

const (
	maxTags     = 50
	maxTagKey   = 128
	maxTagValue = 256
)

var (
	oidcProviderARN = regexp.MustCompile(`^arn:(aws[a-z-]*):iam::[0-9]{12}:oidc-provider/([\w.~:/-]+)$`)
	policyARN       = regexp.MustCompile(`^arn:aws[a-z-]*:iam::(?:[0-9]{12}|aws):policy/(?:[!-~]+/)?[\w+=,.@-]+$`)
)

// Validate returns every fault that can be seen without AWS. It skips unknown values.
func (a Args) Validate() problem.List {
	var problems problem.List
	var forms []string
	if a.RoleArn != nil {
		forms = append(forms, "roleArn")
		if reason := eks.ValidateRoleARN(*a.RoleArn); reason != "" && known(*a.RoleArn) {
			problems.Add("iam.roleArn", "%s", reason)
		}
	}
	if a.Irsa != nil {
		forms = append(forms, "irsa")
		if reason := validateOIDCProvider(a.Irsa.OidcProviderArn); reason != "" {
			problems.Add("iam.irsa.oidcProviderArn", "%s", reason)
		}
		problems = append(problems, a.Irsa.validate("iam.irsa")...)
	}
	if a.PodIdentity != nil {
		forms = append(forms, "podIdentity")
		problems = append(problems, a.PodIdentity.validate("iam.podIdentity")...)
	}
	switch {
	case len(forms) == 0:
		problems.Add("iam", "is empty; set one of roleArn, irsa and podIdentity, or leave iam out")
	case len(forms) > 1:
		problems.Add("iam", "sets %s; keep only one", strings.Join(forms, " and "))
	}
	return problems
}

func validateOIDCProvider(arn string) string {
	const fix = "pass the ARN of the cluster's IAM OIDC provider. With pulumi-eks that is cluster.oidcProviderArn, " +
		"which needs createOidcProvider: true on the cluster"
	switch {
	case strings.Contains(arn, "oidc-provider/https://"):
		return fmt.Sprintf("%q has the issuer's https:// in it; remove that", arn)
	case !known(arn) || oidcProviderARN.MatchString(arn):
		return ""
	case arn == "":
		return "is empty; " + fix
	case strings.HasPrefix(arn, "https://") || strings.HasPrefix(arn, "oidc.") || strings.HasPrefix(arn, "oidc-eks."):
		return fmt.Sprintf("%q is the issuer's URL; %s", arn, fix)
	}
	return fmt.Sprintf("%q is not of the form arn:aws:iam::111122223333:oidc-provider/ISSUER; %s", arn, fix)
}

func (r Role) validate(path string) problem.List {
	var problems problem.List
	if len(r.Name) > maxRoleName || notInName.MatchString(r.Name) {
		problems.Add(path+".name", "%q is not a role's name; use at most %d letters, digits and characters of +=,.@_-",
			r.Name, maxRoleName)
	}
	checkPolicy := func(path, arn string) {
		if known(arn) && !policyARN.MatchString(arn) {
			problems.Add(path, "%q is not an IAM policy's ARN; pass policy.arn, "+
				"of the form arn:aws:iam::111122223333:policy/NAME", arn)
		}
	}
	if r.PermissionsBoundary != "" {
		checkPolicy(path+".permissionsBoundary", r.PermissionsBoundary)
	}
	for i, arn := range r.PolicyArns {
		checkPolicy(fmt.Sprintf("%s.policyArns[%d]", path, i), arn)
	}

	if len(r.Tags) > maxTags {
		problems.Add(path+".tags", "has %d tags; IAM allows %d", len(r.Tags), maxTags)
	}
	for _, key := range slices.Sorted(maps.Keys(r.Tags)) {
		switch {
		case strings.HasPrefix(strings.ToLower(key), "aws:"):
			problems.Add(path+".tags", "the key %q starts with aws:, which AWS keeps for itself; rename it", key)
		case key == "" || len([]rune(key)) > maxTagKey:
			problems.Add(path+".tags", "the key %q must have 1 to %d characters", key, maxTagKey)
		case len([]rune(r.Tags[key])) > maxTagValue:
			problems.Add(path+".tags", "the value of %q is too long; IAM allows %d characters", key, maxTagValue)
		}
	}
	return problems
}
