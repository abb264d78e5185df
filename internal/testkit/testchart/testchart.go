// Package testchart gives tests made-up charts. Tests of the real one are in tests/upstream.
package testchart

import (
	"embed"
	"io/fs"
	"os"
	"testing"

	"github.com/stretchr/testify/require"
)

//go:embed small
var embedded embed.FS

// Dir returns a new folder with a small chart that renders to a whole install.
func Dir(t testing.TB) string {
	t.Helper()
	files, err := fs.Sub(embedded, "small")
	require.NoError(t, err)
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, files))
	return dir
}
