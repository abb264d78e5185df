package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/stack"
)

// example returns the folder in which scripts/prepare-examples.sh has installed a language's example.
func (w *world) example(language string) string {
	dir := os.Getenv("AWSLBC_TEST_EXAMPLES")
	require.NotEmpty(w, dir, "AWSLBC_TEST_EXAMPLES is not set; run `make test`")
	return filepath.Join(dir, language)
}

type driven struct {
	Changes map[string]int
	Outputs map[string]any
}

// drive runs an operation on the example in dir. Changes leaves out what stayed the same.
func (w *world) drive(dir, operation string) (result driven) {
	w.Helper()
	w.stack.Env["DRIVER_CONFIG"] = w.json(stack.Required(nil))
	require.NoError(w, json.Unmarshal([]byte(w.tool("", filepath.Join(dir, "driver"), operation, stack.Name)), &result))
	require.NotEmpty(w, result.Changes)
	delete(result.Changes, "same")
	return result
}

// installPlugin replaces the home's awslbc plugin by installing a file, as the README says.
func (w *world) installPlugin(file string) {
	require.NoError(w, os.RemoveAll(filepath.Dir(w.stack.PluginPath("awslbc", w.version()))))
	w.ok(w.stack.Run(w.Context(), "plugin", "install", "resource", "awslbc", w.version(), "--file", file))
}

func (w *world) version() string {
	_, version, err := stack.Plugin()
	require.NoError(w, err)
	return version
}

// The examples run outside the checkout, on the release's archive, npm tarball and wheel and on the Go SDK.
func TestExamples(t *testing.T) {
	t.Parallel()
	for _, language := range []string{"go", "typescript", "python", "yaml"} {
		t.Run(language, func(t *testing.T) {
			w := start(t)
			dir := w.example(language)
			archive := fmt.Sprintf("pulumi-resource-awslbc-v%s-%s-%s.tar.gz", w.version(), runtime.GOOS, runtime.GOARCH)
			w.installPlugin(filepath.Join(stack.Checkout(), "dist", archive))

			assert.Equal(t, "alb", w.drive(dir, "up").Outputs["ingressClassName"])
			w.admits()
			assert.Contains(t, w.get(deployment, "..args"), "--default-target-type=ip")
			assert.Equal(t, "1", w.get("poddisruptionbudget/"+stack.Release, ".spec.maxUnavailable"))
			for _, operation := range []string{"preview", "up", "refresh", "preview"} {
				assert.Empty(t, w.drive(dir, operation).Changes, operation)
			}
			state := w.tool("", "pulumi", "stack", "export", "--stack", "organization/example/"+stack.Name)
			assert.True(t, strings.Contains(state, `"type": "awslbc:gate:Crd"`))
			assert.False(t, strings.Contains(state, `"type": "kubernetes:apiextensions.k8s.io/v1:CustomResourceDefinition"`))

			crds := w.kubectl("get", "crds", "--output=jsonpath={..uid}")
			w.drive(dir, "destroy")
			assert.Empty(t, w.leftovers())
			w.drive(dir, "up")
			assert.Equal(t, crds, w.kubectl("get", "crds", "--output=jsonpath={..uid}"))
			w.admits()
		})
	}
}
