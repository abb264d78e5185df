package iam

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

func TestWrongArgsAreExplained(t *testing.T) {
	irsa := func(arn string) Args { return Args{Irsa: &Irsa{OidcProviderArn: of(arn)}} }
	pod := func(role Role) Args { return Args{PodIdentity: &role} }
	allow := func(statement any) Args { return pod(Role{PolicyStatements: prop.Of([]any{statement})}) }
	for want, args := range map[string]Args{
		"iam: names no role":                           {},
		"iam: sets roleArn and irsa":                   {RoleArn: of(testRole), Irsa: &Irsa{}},
		"iam: sets irsa and podIdentity":               {Irsa: &Irsa{}, PodIdentity: &Role{}},
		"iam.podIdentity: has settings for a new role": {RoleArn: of(testRole), PodIdentity: &Role{PolicyArns: texts(policyA)}},
		"iam.scope: cannot change the existing role":   {RoleArn: of(testRole), Scope: of(lbc.ScopeCluster)},
		`iam.scope: "Cluster" is not known`:            {PodIdentity: &Role{}, Scope: of("Cluster")},
		"iam.scope: applies only to the built-in":      {PodIdentity: &Role{Policy: unknown}, Scope: of(lbc.ScopeTargets)},
		`iam.podIdentity.path: "eks/" is not`:          pod(Role{Path: of("eks/")}),
		"iam.podIdentity.policy: is an ARN":            pod(Role{Policy: of(policyA)}),
		"iam.podIdentity.policy: is not a policy":      pod(Role{Policy: of("")}),
		"and a managed policy holds 6144":              pod(Role{Policy: of(mustPolicy(t, PolicyArgs{GlobalAccelerator: true}))}),
		"policyStatements: has 6":                      allow(tree{"Effect": "Allow", "Action": "*", "Resource": strings.Repeat("a", maxManagedPolicy)}),
		"policyStatements[0]: is a string":             allow(`{"Effect": "Allow"}`),
		"policyStatements[0]: has actions, resources;": allow(tree{"actions": "*", "resources": "*"}),
		"policyStatements[0]: has Statement, Version;": allow(tree{"Version": "2012-10-17", "Statement": []any{}}),
		"policyStatements[0].Effect: must be":          allow(tree{"Effect": "allow", "Action": "*", "Resource": "*"}),
		"exactly one of Resource and NotResource":      allow(tree{"Effect": "Deny", "Action": "*"}),
		"trustStatements[0]: has Resource;":            pod(Role{TrustStatements: prop.Of([]any{tree{"Resource": "*"}})}),
		`iam.roleArn: "" is not an IAM role's ARN`:     {RoleArn: of("")},
		"iam.irsa.oidcProviderArn: is empty":           irsa(""),
		"createOidcProvider: true":                     irsa(""),
		`/id/A1B2" is the issuer's URL`:                irsa("https://" + issuer),
		`"` + issuer + `" is the issuer's URL`:         irsa(issuer),
		"has the issuer's https:// in it":              irsa("arn:aws:iam::111122223333:oidc-provider/https://" + issuer),
		"is not of the form":                           irsa(testRole),
		`iam.podIdentity.name: "a b"`:                  pod(Role{Name: of("a b")}),
		"use at most 64":                               pod(Role{Name: of(strings.Repeat("a", 65))}),
		"iam.podIdentity.permissionsBoundary: ":        pod(Role{PermissionsBoundary: of("boundary")}),
		"iam.podIdentity.policyArns[1]: ":              pod(Role{PolicyArns: texts(policyA, testRole)}),
		`iam.podIdentity.tags: the key "aws:x" start`:  pod(Role{Tags: tags("aws:x", of(""))}),
	} {
		assert.ErrorContains(t, args.Validate().Err(), want)
	}
}

func TestAFaultInPolicyArnsDoesNotHideOneInPolicy(t *testing.T) {
	assert.Len(t, Args{PodIdentity: &Role{Policy: of("text"), PolicyArns: texts(testRole)}}.Validate(), 2)
}

func TestUnknownsAreNotChecked(t *testing.T) {
	role := Role{Name: unknown, PermissionsBoundary: unknown, Tags: tags("a", unknown), PolicyArns: []text{unknown}}
	role.Path, role.Policy = unknown, unknown
	role.PolicyStatements = prop.Of([]any{prop.Unknown{}, tree{"Effect": prop.Unknown{}, "Action": "*", "Resource": prop.Unknown{}}})
	assert.Empty(t, Args{RoleArn: unknown, PodIdentity: &Role{Tags: role.Tags}}.Validate())
	assert.Empty(t, Args{RoleArn: unknown}.Validate())
	assert.Empty(t, Args{Irsa: &Irsa{unknown, role}}.Validate())
}

func TestClusterScopeNeedsTaggedListeners(t *testing.T) {
	off := gates(tree{"ListenerRulesTagging": false})
	assert.ErrorContains(t, Args{Scope: of(lbc.ScopeCluster)}.CheckValues(off).Err(), "ListenerRulesTagging: is off")
	assert.Empty(t, Args{Scope: of(lbc.ScopeCluster)}.CheckValues(tree{}))
	assert.Empty(t, Args{}.CheckValues(off))
}
