// Package kubetest gives tests an API server of their own, and a logger.
package kubetest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/require"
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

// Connect returns a client whose requests go to handler, and the client's log. Pass kube.Connect as connect:
// this package is outside the plugin's source, and so cannot import it.
func Connect[Target, Logger, Client any](t testing.TB, connect func(Target, bool, Logger) (Client, error), handler http.HandlerFunc) (Client, *Log) {
	t.Helper()
	var target Target
	require.NoError(t, json.Unmarshal(fmt.Appendf(nil, `{"kubeconfig": %q}`, Serve(t, handler)), &target))
	log := &Log{}
	client, err := connect(target, false, any(log).(Logger))
	require.NoError(t, err)
	return client, log
}
