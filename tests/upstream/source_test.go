package upstream

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/internal/testkit/testchart"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/source"
)

func mustLoad(t *testing.T, from source.Source) *chart.Chart {
	t.Helper()
	c, err := source.Load(t.Context(), from, func(line string) { t.Log(line) })
	require.NoError(t, err)
	return c
}

func TestFolderAndItsHelmPackageAreTheSameChart(t *testing.T) {
	dir := t.TempDir()
	output, err := exec.CommandContext(t.Context(), "helm", "package", chartDir(t), "-d", dir).CombinedOutput()
	require.NoError(t, err, "%s", output)
	folder := mustLoad(t, source.Source{Path: chartDir(t)})
	packed := mustLoad(t, source.Source{Path: filepath.Join(dir, chart.Name+"-"+chart.DefaultVersion+".tgz")})

	assert.Equal(t, chart.DefaultVersion, packed.Version())
	assert.Equal(t, "v"+chart.DefaultVersion, packed.AppVersion())
	assert.Equal(t, folder.Defaults(), packed.Defaults())
	wantCRDs, err := folder.CRDs()
	require.NoError(t, err)
	gotCRDs, err := packed.CRDs()
	require.NoError(t, err)
	assert.Equal(t, wantCRDs, gotCRDs)
	given := map[string]any{"clusterName": "prod", "webhookTLS": map[string]any{"caCert": "a", "cert": "b", "key": "c"}}
	want, err := folder.Render(chart.Release{Name: "lbc"}, given)
	require.NoError(t, err)
	got, err := packed.Render(chart.Release{Name: "lbc"}, given)
	require.NoError(t, err)
	assert.Equal(t, want, got)
}

// The tests of package source serve the same files, so this shows that they stand for a real registry.
func TestHelmPullsFromTheMadeUpRegistry(t *testing.T) {
	const version = "3.8.0+fork"
	pushed := testchart.Push(t, chart.Name, version)
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, found := pushed.Files[r.URL.Path]
		if !found {
			http.NotFound(w, r)
			return
		}
		testchart.SetRegistryHeaders(w.Header(), r.URL.Path, body)
		w.Header().Set("Content-Length", strconv.Itoa(len(body)))
		_, _ = w.Write(body)
	}))
	defer registry.Close()

	// A config that has a login keeps Helm from the developer's own, and from the system's keychain.
	dir := t.TempDir()
	config := filepath.Join(dir, "config.json")
	require.NoError(t, os.WriteFile(config, []byte(`{"auths": {"unused.invalid": {}}}`), 0o600))
	t.Setenv("HELM_REGISTRY_CONFIG", config)
	t.Setenv("DOCKER_CONFIG", dir)

	repository := "oci://" + registry.Listener.Addr().String() + "/" + chart.Name
	output, err := exec.CommandContext(t.Context(), "helm", "pull", repository, "--version", version, "--plain-http", "-d", dir).CombinedOutput()
	require.NoError(t, err, "%s", output)
}
