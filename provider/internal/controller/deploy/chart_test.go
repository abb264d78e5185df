package deploy

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart"
)

func openChart(t *testing.T, dir string) *chart.Chart {
	t.Helper()
	c, err := chart.Open(dir)
	require.NoError(t, err)
	return c
}
