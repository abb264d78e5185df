package source

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/fetch"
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

func allowAttempts(t *testing.T, attempts int) {
	before := retry.Default
	t.Cleanup(func() { retry.Default = before })
	retry.Default.Attempts = attempts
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
	t.Setenv(fetch.CacheEnv, t.TempDir())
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
func newRun(t *testing.T, source Source) (c *chart.Chart, logged []string, err error) {
	t.Helper()
	clear(loaded)
	c, err = Load(t.Context(), source, func(line string) { logged = append(logged, line) })
	return c, logged, err
}

func mustLoad(t *testing.T, source Source) *chart.Chart {
	t.Helper()
	c, _, err := newRun(t, source)
	require.NoError(t, err)
	return c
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

func writeFile(t *testing.T, name, content string) string {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o700))
	require.NoError(t, os.WriteFile(name, []byte(content), 0o600))
	return name
}

func cachedFiles(t *testing.T) []string {
	t.Helper()
	names, err := filepath.Glob(filepath.Join(os.Getenv(fetch.CacheEnv), "charts", cacheFormat, "*", "*", "*"))
	require.NoError(t, err)
	return names
}
