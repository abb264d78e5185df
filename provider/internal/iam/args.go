// Package iam gives the controller its AWS permissions: the policy, the role and the role's trust.
package iam

import (
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

type text = prop.Value[string]

var unknown = prop.Leaf[string](prop.Unknown{})

// given reports whether an input has a value. An empty string counts as left out, because that is what a program gets
// when it reads a setting that its stack does not have.
func given(t text) bool { return t.Unknown || t.V != "" }

// Args is the component's iam input. It has one of RoleArn, Irsa and PodIdentity, or RoleArn with PodIdentity.
type Args struct {
	RoleArn     text  `pulumi:"roleArn,optional"`
	Irsa        *Irsa `pulumi:"irsa,optional,plain"`
	PodIdentity *Role `pulumi:"podIdentity,optional,plain"`
	Scope       text  `pulumi:"scope,optional"`
}

// Irsa asks for a role that trusts the cluster's OIDC provider (IAM Roles for Service Accounts).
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
	Path                text                        `pulumi:"path,optional"`
	Policy              text                        `pulumi:"policy,optional"`
	PolicyStatements    statements                  `pulumi:"policyStatements,optional"`
	TrustStatements     statements                  `pulumi:"trustStatements,optional"`
}
