package internal

import (
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// layers are the folders as docs/contributing/architecture.md lists them.
var layers = []string{
	"plugin", "controller", "loadbalancer", "adoption", "impact", "teardown", "certs", "iam", "health", "crd", "ownership",
	"chart", "kube", "eks", "manifest", "lbc", "credential", "allow", "prop", "problem", "retry", "fetch", "parallel", "trace",
}

func TestAFolderImportsOnlyThoseBelowIt(t *testing.T) {
	layerOf := func(path string) int {
		folder, _, _ := strings.Cut(filepath.ToSlash(path), "/")
		require.Contains(t, layers, folder)
		return slices.Index(layers, folder)
	}
	err := filepath.WalkDir(".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".go" || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ImportsOnly)
		require.NoError(t, err)
		for _, spec := range file.Imports {
			if _, imported, own := strings.Cut(strings.Trim(spec.Path.Value, `"`), "/provider/internal/"); own {
				assert.GreaterOrEqual(t, layerOf(imported), layerOf(path), "%s imports %s", path, imported)
			}
		}
		return nil
	})
	require.NoError(t, err)
}
