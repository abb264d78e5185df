package controller

import (
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/credential"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// notStored takes the place of a value. It never changes, so a new token makes no diff.
const notStored = "[not stored]"

// unstoredInputs can hold a credential that nothing marks as one, or differ from machine to machine.
var unstoredInputs = []prop.Path{
	{"certificates", "provided"}, {"values", "webhookTLS"}, {"valueYamlFiles"},
	{"chart", "repository"}, {"chart", "username"}, {"chart", "password"},
	{"chart", "path"}, {"gatewayApi", "path"},
}

// storedInputs returns a component's inputs as the state, a diff and a policy pack are to see them.
func storedInputs(inputs map[string]any) pulumi.Map {
	stored := prop.Map(credential.Mark(inputs), func(path prop.Path, leaf any) any {
		within := func(input prop.Path) bool { return len(path) >= len(input) && slices.Equal(path[:len(input)], input) }
		if _, secret := leaf.(prop.Secret); secret || leaf != nil && slices.ContainsFunc(unstoredInputs, within) {
			return notStored
		}
		return leaf
	})
	return prop.Inputs(stored.(map[string]any))
}
