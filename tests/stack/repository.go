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
const ChartVersion = "3.7.1"

// Repository is a chart repository on loopback.
type Repository struct {
	*httptest.Server
	// Requests counts what it has been asked.
	Requests atomic.Int64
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
	r, files := &Repository{}, http.FileServer(http.Dir(dir))
	r.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		r.Requests.Add(1)
		files.ServeHTTP(w, req)
	}))
	return r, nil
}
