package chart

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/retry"
)

// childEnv makes the test binary load the default chart and exit, as one run of the plugin.
const childEnv = "AWSLBC_TEST_LOAD_AND_EXIT"

func TestMain(m *testing.M) {
	retry.Default = retry.Policy{Attempts: 4, First: time.Millisecond, Longest: time.Millisecond}
	if os.Getenv(childEnv) != "" {
		if _, err := Load(context.Background(), Source{}, func(line string) { fmt.Println(line) }); err != nil {
			fmt.Println(err)
			os.Exit(1)
		}
		return
	}
	os.Exit(m.Run())
}

func childProcess(t *testing.T, env ...string) *exec.Cmd {
	t.Helper()
	self, err := os.Executable()
	require.NoError(t, err)
	command := exec.CommandContext(t.Context(), self)
	command.Env = slices.Concat(os.Environ(), env, []string{childEnv + "=1"})
	return command
}

// isolate keeps a test from the developer's cache and logins, and from the default repository.
func isolate(t *testing.T) {
	t.Helper()
	t.Setenv(cacheEnv, t.TempDir())
	t.Setenv(repositoryEnv, "unset")
	t.Setenv("HELM_REGISTRY_CONFIG", "")
	t.Setenv("HELM_REPOSITORY_CONFIG", "")
	for _, name := range []string{"HELM_CONFIG_HOME", "DOCKER_CONFIG"} {
		t.Setenv(name, t.TempDir())
	}
	// A config that has a login keeps the system's keychain from being asked.
	const config = `{"auths": {"unused.invalid": {}}}`
	writeFile(t, filepath.Join(os.Getenv("HELM_CONFIG_HOME"), "registry", "config.json"), config)
	writeFile(t, filepath.Join(os.Getenv("DOCKER_CONFIG"), "config.json"), config)
}

// newRun loads as a new run of the plugin would, and returns what was logged.
func newRun(t *testing.T, source Source) (chart *Chart, logged []string, err error) {
	t.Helper()
	loaded.Clear()
	chart, err = Load(t.Context(), source, func(line string) { logged = append(logged, line) })
	return chart, logged, err
}

func mustLoad(t *testing.T, source Source) *Chart {
	t.Helper()
	chart, _, err := newRun(t, source)
	require.NoError(t, err)
	return chart
}

func assertRefused(t *testing.T, source Source, path, pattern string) {
	t.Helper()
	_, _, err := newRun(t, source)
	var problems problem.List
	require.ErrorAs(t, err, &problems)
	require.Len(t, problems, 1)
	assert.Equal(t, path, problems[0].Path)
	assert.Regexp(t, pattern, problems[0].Reason)
}

func realChartPath(t testing.TB) string {
	t.Helper()
	path := os.Getenv("AWSLBC_TEST_CHART")
	require.NotEmpty(t, path, `AWSLBC_TEST_CHART is not set; run eval "$(make -s env)"`)
	return path
}

func realChart(t testing.TB) *Chart {
	t.Helper()
	chart, err := Load(t.Context(), Source{Path: realChartPath(t)}, nil)
	require.NoError(t, err)
	return chart
}

// fixture is a chart's files by name.
type fixture map[string]string

// tinyChart has just enough to pass for the controller's chart.
func tinyChart(version string) fixture {
	return fixture{
		"Chart.yaml":             "apiVersion: v2\nname: " + chartName + "\nappVersion: v3.0.0\nversion: " + version,
		"templates/webhook.yaml": "{{/* ValidatingWebhookConfiguration elbv2.k8s.aws webhookTLS */}}",
	}
}

func (f fixture) with(name, content string) fixture {
	f[name] = content
	return f
}

func (f fixture) folder(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range f {
		writeFile(t, filepath.Join(dir, name), content)
	}
	return dir
}

func (f fixture) load(t *testing.T) *Chart {
	t.Helper()
	return mustLoad(t, Source{Path: f.folder(t)})
}

func (f fixture) archive(t *testing.T) []byte {
	t.Helper()
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	files := tar.NewWriter(zipper)
	for _, name := range slices.Sorted(maps.Keys(f)) {
		require.NoError(t, files.WriteHeader(&tar.Header{Name: "chart/" + name, Size: int64(len(f[name]))}))
		_, err := files.Write([]byte(f[name]))
		require.NoError(t, err)
	}
	require.NoError(t, files.Close())
	require.NoError(t, zipper.Close())
	return packed.Bytes()
}

func writeFile(t *testing.T, name, content string) string {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o700))
	require.NoError(t, os.WriteFile(name, []byte(content), 0o600))
	return name
}

func cachedFiles(t *testing.T) []string {
	t.Helper()
	names, err := filepath.Glob(filepath.Join(os.Getenv(cacheEnv), "charts", cacheFormat, "*", "*", "*"))
	require.NoError(t, err)
	return names
}
