package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// newRepo returns a folder with this repository's schema and stand-ins for its examples.
func newRepo(t *testing.T) string {
	t.Helper()
	schema, err := os.ReadFile("../../schema.json")
	require.NoError(t, err)
	root := t.TempDir()
	files := tree{"schema.json": schema, "README.md": []byte("<!-- example: examples/go/main.go -->\n<!-- /example -->\n")}
	for _, programs := range examples {
		for _, name := range programs {
			files[name] = []byte("the program in " + name + "\n")
		}
	}
	require.NoError(t, files.write(root))
	return root
}

func edit(t *testing.T, file string, change func(string) string) {
	t.Helper()
	text, err := os.ReadFile(file)
	require.NoError(t, err)
	changed := change(string(text))
	require.NotEqual(t, string(text), changed, "the edit found nothing to change")
	require.NoError(t, os.WriteFile(file, []byte(changed), 0o644))
}

func TestCheckNamesEachWrongFileAndGenerateRepairsThem(t *testing.T) {
	root := newRepo(t)
	generate, check := options{root: root}, options{root: root, check: true}
	require.NoError(t, run(t.Context(), generate))
	require.NoError(t, run(t.Context(), check))

	addLine := func(text string) string { return text + "// edited\n" }
	edit(t, filepath.Join(root, "sdk/nodejs/controller.ts"), addLine)
	edit(t, filepath.Join(root, "examples/go/main.go"), addLine)
	require.NoError(t, os.Remove(filepath.Join(root, "sdk/go.mod")))
	require.NoError(t, os.WriteFile(filepath.Join(root, "sdk/python/old.py"), nil, 0o644))
	require.NoError(t, os.MkdirAll(filepath.Join(root, "sdk/nodejs/node_modules"), 0o755))
	require.NoError(t, os.WriteFile(filepath.Join(root, "sdk/nodejs/node_modules/installed.js"), nil, 0o644))

	const report = "generated files are out of date; run `make generate`:" + `
  stale: README.md
  stale: docs/reference.md
  stale: schema.json
  missing: sdk/go.mod
  stale: sdk/go/awslbc/controller.go
  stale: sdk/nodejs/controller.ts
  extra: sdk/python/old.py`
	require.EqualError(t, run(t.Context(), check), report)
	require.EqualError(t, run(t.Context(), check), report, "a check must repair nothing")

	require.NoError(t, run(t.Context(), generate))
	require.NoError(t, run(t.Context(), check))
}

func TestEverySDKAsksForTheStampedVersion(t *testing.T) {
	root, out := newRepo(t), t.TempDir()
	require.NoError(t, run(t.Context(), options{root: root, sdkDir: out, version: "7.8.9"}))

	for _, name := range []string{
		"sdk/go/awslbc/pulumi-plugin.json",
		"sdk/go/awslbc/internal/pulumiUtilities.go",
		"sdk/nodejs/package.json",
		"sdk/python/pyproject.toml",
		"sdk/python/pulumi_awslbc/pulumi-plugin.json",
	} {
		content, err := os.ReadFile(filepath.Join(out, name))
		require.NoError(t, err)
		assert.Contains(t, string(content), `"7.8.9"`, name)
	}
	assert.NoDirExists(t, filepath.Join(root, "sdk"))
}

func TestEachResourceHasItsExampleInTheSchemaAndInEachSDK(t *testing.T) {
	root := newRepo(t)
	require.NoError(t, run(t.Context(), options{root: root}))
	read := func(name string) string {
		content, err := os.ReadFile(filepath.Join(root, name))
		require.NoError(t, err)
		return string(content)
	}

	spec, err := readSchema(root)
	require.NoError(t, err)
	for token, resource := range spec.Resources {
		for _, language := range []string{"typescript", "python", "go", "yaml"} {
			assert.Equal(t, 1, strings.Count(resource.Description, "```"+language+"\nthe program in examples/"), "%s in %s", token, language)
		}
	}
	assert.Contains(t, read("sdk/nodejs/loadBalancer.ts"), "the program in examples/recipes/address.ts")
	assert.NotContains(t, read("sdk/nodejs/loadBalancer.ts"), "address.py")
	assert.NotContains(t, read(referencePage), "{{%")
}

func TestALocalGoSDKHasThePublishedImportPath(t *testing.T) {
	spec, err := readSchema("../..")
	require.NoError(t, err)
	pkg, err := bind(spec)
	require.NoError(t, err)
	// This is how `pulumi package add` generates it.
	pkg.SupportPack = true
	files, err := languages["go"](pkg)
	require.NoError(t, err)

	assert.Contains(t, files, "awslbc/controller.go")
	assert.Contains(t, string(files["go.mod"]), "module github.com/pulumiawslbc/pulumi-awslbc/sdk/go\n")
}
