package upstream

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/values"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

type tree = map[string]any

var unknown = prop.Unknown{}

func secret(v any) prop.Secret { return prop.Secret{Value: v} }

func gates(given tree) tree { return tree{"controllerConfig": tree{"featureGates": given}} }

func parseValues(t *testing.T, text string) tree {
	t.Helper()
	parsed, err := values.ParseFile("values.yaml", []byte(text))
	require.NoError(t, err)
	return parsed
}
