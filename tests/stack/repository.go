package stack

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"sync/atomic"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/toolchain"
)

// ChartVersion is the version of the chart that the toolchain has, and the plugin's default.
const ChartVersion = "3.8.0"

// Repository is a chart repository on loopback.
type Repository struct {
	*httptest.Server
	// Requests counts what it has been asked.
	Requests atomic.Int64
	dir      string
}

// ServeChart packages the toolchain's chart into dir, and serves it until Close.
func ServeChart(ctx context.Context, dir string) (*Repository, error) {
	chart, err := toolchain.Chart()
	if err != nil {
		return nil, err
	}
	r, files := &Repository{dir: dir}, http.FileServer(http.Dir(dir))
	if err := r.Publish(ctx, chart); err != nil {
		return nil, err
	}
	r.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		r.Requests.Add(1)
		files.ServeHTTP(w, req)
	}))
	return r, nil
}

// Publish adds the chart in a folder to the repository.
func (r *Repository) Publish(ctx context.Context, chart string) error {
	helm, err := toolchain.Bin("helm")
	if err != nil {
		return err
	}
	for _, args := range [][]string{{"package", chart + "/", "--destination", r.dir}, {"repo", "index", r.dir}} {
		if output, err := exec.CommandContext(ctx, helm, args...).CombinedOutput(); err != nil {
			return fmt.Errorf("helm %s: %w\n%s", args[0], err, output)
		}
	}
	return nil
}
