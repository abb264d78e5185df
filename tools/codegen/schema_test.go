package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestMissingDescriptionsAreAllNamed(t *testing.T) {
	root := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(root, "schema.json"), []byte(`{
		"name": "p",
		"resources": {"p:index:R": {"inputProperties": {"a": {}}, "properties": {"b": {"description": " "}}}},
		"functions": {"p:index:f": {"inputs": {"properties": {"c": {}}}, "outputs": {"properties": {"d": {}}}}},
		"types": {
			"p:index:E": {"description": "An enum.", "enum": [{"value": "e"}]},
			"p:index:T": {"properties": {"f": {}, "g": {"description": "Described."}}}
		}
	}`), 0o644))

	_, err := readSchema(root)
	require.EqualError(t, err, `schema.json: these need a description:
  p
  p:index:E.e
  p:index:R
  p:index:R.inputs.a
  p:index:R.outputs.b
  p:index:T
  p:index:T.f
  p:index:f
  p:index:f.inputs.c
  p:index:f.outputs.d`)
}

func TestMistakesInTheSchemaAreRefused(t *testing.T) {
	for name, test := range map[string]struct{ from, to, want string }{
		"misspelt key":       {`"secret"`, `"secrets"`, `unknown field "secrets"`},
		"dangling reference": {`#/types/awslbc:index:Teardown"`, `#/types/awslbc:index:Tear"`, "awslbc:index:Tear "},
	} {
		t.Run(name, func(t *testing.T) {
			root := newRepo(t)
			edit(t, filepath.Join(root, "schema.json"), func(text string) string {
				return strings.Replace(text, test.from, test.to, 1)
			})
			require.ErrorContains(t, run(t.Context(), options{root: root}), test.want)
		})
	}
}
