// Package kubetest gives tests a client for a server of their own.
package kubetest

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
)

// Log keeps the warnings.
type Log struct{ Warnings []string }

func (*Log) Status(string)         {}
func (*Log) Info(string)           {}
func (l *Log) Warn(message string) { l.Warnings = append(l.Warnings, message) }

// Serve answers as an API server until the test ends.
func Serve(t testing.TB, handler http.HandlerFunc) (*kube.Client, *Log) {
	server, log := httptest.NewServer(handler), &Log{}
	t.Cleanup(server.Close)
	c, err := kube.Connect(kube.Target{Kubeconfig: fmt.Sprintf(
		"{clusters: [{name: c, cluster: {server: %q}}], contexts: [{name: c, context: {cluster: c}}], current-context: c}", server.URL)}, false, log)
	if err != nil {
		t.Fatal(err)
	}
	return c, log
}
