package source

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart"
)

// throughProxy returns the settings of a proxy that tunnels everything to s. They are for a child
// process, because Go reads them only once.
func throughProxy(t *testing.T, s *server) []string {
	t.Helper()
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !assert.Equal(t, "CONNECT "+proxiedHost+":443", r.Method+" "+r.Host) {
			return
		}
		upstream, err := net.Dial("tcp", s.Listener.Addr().String())
		if !assert.NoError(t, err) {
			return
		}
		defer upstream.Close()
		client, _, err := http.NewResponseController(w).Hijack()
		if !assert.NoError(t, err) {
			return
		}
		defer client.Close()
		_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(upstream, client) }()
		_, _ = io.Copy(client, upstream)
	}))
	t.Cleanup(proxy.Close)
	return []string{"HTTPS_PROXY=" + proxy.URL, "HTTP_PROXY=" + proxy.URL, "NO_PROXY=", "no_proxy="}
}

func TestProxyIsUsedForRepositoriesAndRegistries(t *testing.T) {
	s, _ := newRepository(t)
	s.push(t, "charts/"+chart.Name, chart.DefaultVersion)
	for _, scheme := range []string{"https", "oci"} {
		env := append(throughProxy(t, s), repositoryEnv+"="+scheme+"://"+proxiedHost+"/charts")
		output, err := childProcess(t, env...).CombinedOutput()
		require.NoError(t, err, "%s", output)
	}
}

func TestRedirectToPlainHTTPIsRefused(t *testing.T) {
	s, _ := newRepository(t)
	s.fail(archivePath, redirect("http://"+proxiedHost+archivePath))
	env := append(throughProxy(t, s), repositoryEnv+"=https://"+proxiedHost+"/charts")
	output, err := childProcess(t, env...).CombinedOutput()
	require.Error(t, err)
	assert.Contains(t, string(output), "not encrypted")
}
