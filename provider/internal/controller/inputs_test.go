package controller

import (
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/stretchr/testify/assert"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

func TestStoredInputsHaveNoCredentialAndNoPath(t *testing.T) {
	type tree = map[string]any
	inputs := func(hidden func(any) any) tree {
		return tree{
			"allow": []any{"load-balancer-replacement"}, "teardown": tree{"policy": "delete"}, "replicaCount": int64(2),
			"chart":          tree{"version": "3.8.0", "repository": hidden("https://example.com/a-token/charts"), "path": hidden("/home/me/chart")},
			"certificates":   tree{"provided": tree{"key": hidden("a key in base64")}},
			"valueYamlFiles": []any{hidden(&resource.Asset{Text: "env: {TOKEN: made-up}"})},
			"values": tree{"env": tree{
				"PLAIN": "shown", "MARKED": hidden(prop.Secret{Value: "made-up"}), "API_TOKEN": hidden("made-up"),
			}},
		}
	}
	given, want := inputs(func(v any) any { return v }), inputs(func(any) any { return notStored })
	assert.Equal(t, prop.Inputs(want), storedInputs(given))
}
