package stack

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/toolchain"
)

// ChartVersion is the version of the chart that the toolchain has, and the plugin's default.
const ChartVersion = "3.7.1"

// Repository is a chart repository on loopback.
type Repository struct {
	*httptest.Server
	// Requests counts what it has been asked.
	Requests atomic.Int64
	dir      string
}

// PadIndex lists other charts in the index until it has the given size, as a shared repository's does.
func (r *Repository) PadIndex(size int) error {
	file := filepath.Join(r.dir, "index.yaml")
	content, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	head, rest, _ := strings.Cut(string(content), "entries:\n")
	entry, _, _ := strings.Cut(rest, "generated:")
	var others strings.Builder
	for i := 0; others.Len()+len(content) < size; i++ {
		others.WriteString(strings.ReplaceAll(entry, Release, fmt.Sprintf("another-chart-%d", i)))
	}
	return os.WriteFile(file, []byte(head+"entries:\n"+others.String()+rest), 0o600)
}

// ServeChart packages the toolchain's chart into dir, and serves it until Close.
func ServeChart(ctx context.Context, dir string) (*Repository, error) {
	chart, err := toolchain.Chart()
	if err != nil {
		return nil, err
	}
	helm, err := toolchain.Bin("helm")
	if err != nil {
		return nil, err
	}
	for _, args := range [][]string{{"package", chart + "/", "--destination", dir}, {"repo", "index", dir}} {
		if output, err := exec.CommandContext(ctx, helm, args...).CombinedOutput(); err != nil {
			return nil, fmt.Errorf("helm %s: %w\n%s", args[0], err, output)
		}
	}
	r, files := &Repository{dir: dir}, http.FileServer(http.Dir(dir))
	r.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		r.Requests.Add(1)
		files.ServeHTTP(w, req)
	}))
	return r, nil
}
