package testchart

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// Files is a made-up chart: its files by name.
type Files map[string]string

// Tiny has just enough to pass for the controller's chart.
func Tiny(version string) Files {
	return Files{
		"Chart.yaml":             "apiVersion: v2\nname: aws-load-balancer-controller\nappVersion: v3.0.0\nversion: " + version,
		"templates/webhook.yaml": "{{/* ValidatingWebhookConfiguration elbv2.k8s.aws webhookTLS */}}",
	}
}

// With adds a file.
func (f Files) With(name, content string) Files {
	f[name] = content
	return f
}

// Folder writes the chart to a new folder.
func (f Files) Folder(t testing.TB) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range f {
		require.NoError(t, os.MkdirAll(filepath.Join(dir, filepath.Dir(name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	return dir
}

// Archive returns the chart as a .tgz.
func (f Files) Archive(t testing.TB) []byte {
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
