package upstream

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart"
)

// tool returns the path of something that `make test-unit` installs.
func tool(t testing.TB, name string) string {
	t.Helper()
	dir := os.Getenv("AWSLBC_TOOLS")
	require.NotEmpty(t, dir, "AWSLBC_TOOLS is not set; run `make test-unit`")

	path := filepath.Join(dir, name)
	info, err := os.Stat(path)
	require.NoError(t, err, "run `make test-unit`, which installs it")
	// The folders are links, which a walk does not follow.
	if info.IsDir() {
		path, err = filepath.EvalSymlinks(path)
		require.NoError(t, err)
	}
	return path
}

func chartDir(t testing.TB) string { return tool(t, "chart") }

func loadChart(t testing.TB) *chart.Chart {
	t.Helper()
	c, err := chart.Open(chartDir(t))
	require.NoError(t, err)
	return c
}

// controllerFile returns a file of the controller's Go module.
func controllerFile(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(tool(t, "controller-src/"+name))
	require.NoError(t, err)
	return string(text)
}
