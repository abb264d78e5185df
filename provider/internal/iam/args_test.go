package iam

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestWrongArgsAreExplained(t *testing.T) {
	irsa := func(arn string) Args { return Args{Irsa: &Irsa{OidcProviderArn: arn}} }
	pod := func(role Role) Args { return Args{PodIdentity: &PodIdentity{role}} }
	for want, args := range map[string]Args{
		"iam: is empty":                               {},
		"iam: sets roleArn and podIdentity":           {RoleArn: new(testRole), PodIdentity: &PodIdentity{}},
		`iam.roleArn: "" is not an IAM role's ARN`:    {RoleArn: new("")},
		"iam.irsa.oidcProviderArn: is empty":          irsa(""),
		"createOidcProvider: true":                    irsa(""),
		`/id/A1B2" is the issuer's URL`:               irsa("https://" + issuer),
		`"` + issuer + `" is the issuer's URL`:        irsa(issuer),
		"has the issuer's https:// in it":             irsa("arn:aws:iam::111122223333:oidc-provider/https://" + issuer),
		"is not of the form":                          irsa(testRole),
		`iam.podIdentity.name: "a b"`:                 pod(Role{Name: "a b"}),
		"use at most 64":                              pod(Role{Name: strings.Repeat("a", 65)}),
		"iam.podIdentity.permissionsBoundary: ":       pod(Role{PermissionsBoundary: "boundary"}),
		"iam.podIdentity.policyArns[1]: ":             pod(Role{PolicyArns: []string{policyA, testRole}}),
		`iam.podIdentity.tags: the key "aws:x" start`: pod(Role{Tags: map[string]string{"aws:x": ""}}),
	} {
		assert.ErrorContains(t, args.Validate().Err(), want)
	}
}

func TestUnknownsAreNotChecked(t *testing.T) {
	role := Role{Name: unknown, PermissionsBoundary: unknown, Tags: map[string]string{"a": unknown}, PolicyArns: []string{unknown}}
	assert.Empty(t, Args{RoleArn: new(unknown)}.Validate())
	assert.Empty(t, Args{Irsa: &Irsa{unknown, role}}.Validate())
}
