package iam

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestWrongArgsAreExplained(t *testing.T) {
	irsa := func(arn string) Args { return Args{Irsa: &Irsa{OidcProviderArn: of(arn)}} }
	pod := func(role Role) Args { return Args{PodIdentity: &role} }
	for want, args := range map[string]Args{
		"iam: is empty":                               {},
		"iam: sets roleArn and podIdentity":           {RoleArn: of(testRole), PodIdentity: &Role{}},
		`iam.roleArn: "" is not an IAM role's ARN`:    {RoleArn: of("")},
		"iam.irsa.oidcProviderArn: is empty":          irsa(""),
		"createOidcProvider: true":                    irsa(""),
		`/id/A1B2" is the issuer's URL`:               irsa("https://" + issuer),
		`"` + issuer + `" is the issuer's URL`:        irsa(issuer),
		"has the issuer's https:// in it":             irsa("arn:aws:iam::111122223333:oidc-provider/https://" + issuer),
		"is not of the form":                          irsa(testRole),
		`iam.podIdentity.name: "a b"`:                 pod(Role{Name: of("a b")}),
		"use at most 64":                              pod(Role{Name: of(strings.Repeat("a", 65))}),
		"iam.podIdentity.permissionsBoundary: ":       pod(Role{PermissionsBoundary: of("boundary")}),
		"iam.podIdentity.policyArns[1]: ":             pod(Role{PolicyArns: texts(policyA, testRole)}),
		`iam.podIdentity.tags: the key "aws:x" start`: pod(Role{Tags: tags("aws:x", of(""))}),
	} {
		assert.ErrorContains(t, args.Validate().Err(), want)
	}
}

func TestUnknownsAreNotChecked(t *testing.T) {
	role := Role{Name: unknown, PermissionsBoundary: unknown, Tags: tags("a", unknown), PolicyArns: []text{unknown}}
	assert.Empty(t, Args{RoleArn: unknown}.Validate())
	assert.Empty(t, Args{Irsa: &Irsa{unknown, role}}.Validate())
}
