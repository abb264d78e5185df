// Package kubetest gives tests an API server of their own, and a logger.
package kubetest

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
)

// Log keeps the warnings.
type Log struct{ Warnings []string }

func (*Log) Status(string)         {}
func (*Log) Info(string)           {}
func (l *Log) Warn(message string) { l.Warnings = append(l.Warnings, message) }

// Serve answers as an API server until the test ends, and returns a kubeconfig for that server.
func Serve(t testing.TB, handler http.HandlerFunc) (kubeconfig string) {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return fmt.Sprintf(
		"{clusters: [{name: c, cluster: {server: %q}}], contexts: [{name: c, context: {cluster: c}}], current-context: c}", server.URL)
}
