package kube

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

func TestWithNoKubeconfigThereIsNoFallbackToLocalhost(t *testing.T) {
	t.Setenv("KUBECONFIG", filepath.Join(t.TempDir(), "missing"))
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	_, err := Target{}.restConfig()
	require.ErrorContains(t, err, "no cluster is configured")
}

func TestABrokenKubeconfigIsNotQuoted(t *testing.T) {
	_, err := Target{Kubeconfig: "users: hunter2"}.restConfig()
	require.Error(t, err)
	assert.NotContains(t, err.Error(), "hunter2")
}

func TestAnEndpointChangesAsTheProviderSeesIt(t *testing.T) {
	text := func(server, user string) Connection {
		return Connection{Target: Target{Kubeconfig: fmt.Sprintf(
			"{clusters: [{name: c, cluster: {server: %q}}], contexts: [{name: c, context: {cluster: c, user: %q}}], current-context: c}", server, user)}}
	}
	dir := t.TempDir()
	file := func(name string, c Connection) Endpoint {
		path := filepath.Join(dir, name)
		require.NoError(t, os.WriteFile(path, []byte(c.Kubeconfig), 0o600))
		return (&Connection{Target: Target{Kubeconfig: path}}).Endpoint()
	}
	a, b, teammate, identified := text("https://a", "me"), text("https://b", "me"), text("https://a", "you"), text("https://b", "me")
	identified.ClusterIdentifier = "prod"

	assert.True(t, b.Endpoint().Replaces(a.Endpoint()))
	assert.True(t, file("two", b).Replaces(file("one", a)))
	assert.False(t, teammate.Endpoint().Replaces(a.Endpoint()))
	assert.False(t, file("one", a).Replaces(a.Endpoint()))
	assert.False(t, file("one", b).Replaces(file("one", a)), "a tunnel's port changes in the same file")
	assert.False(t, identified.Endpoint().Replaces(a.Endpoint()))
	assert.False(t, a.Endpoint().Replaces((&Connection{}).Endpoint()))
}

func TestAnEditKeepsFieldsThatThisBuildDoesNotKnow(t *testing.T) {
	const live = `{"spec":{"future":1,"template":{"spec":{"containers":[{"name":"a","future":2}]}}}}`
	body, err := edited([]byte(live), func(d *appsv1.Deployment) error { d.Spec.Template.Spec.Containers[0].Image = "new"; return nil })
	require.NoError(t, err)
	assert.JSONEq(t, `{"spec":{"future":1,"template":{"spec":{"containers":[{"name":"a","future":2,"image":"new"}]}}}}`, string(body))

	body, err = edited([]byte(live), func(*appsv1.Deployment) error { return nil })
	require.NoError(t, err)
	assert.Nil(t, body)
}

func TestACommandThatGivesNoTokenIsNoSignOfAClusterThatIsGone(t *testing.T) {
	server := httptest.NewTLSServer(http.NotFoundHandler())
	defer server.Close()
	for _, command := range []string{"false", filepath.Join(t.TempDir(), "aws")} {
		c, err := Connect(Target{Kubeconfig: fmt.Sprintf(`{clusters: [{name: c, cluster: {server: %q}}],
			users: [{name: u, user: {exec: {apiVersion: client.authentication.k8s.io/v1beta1, command: %q}}}],
			contexts: [{name: c, context: {cluster: c, user: u}}], current-context: c}`, server.URL, command)}, false, silent{})
		require.NoError(t, err)
		_, err = c.Version(t.Context())
		err = c.Explain(t.Context(), err)
		assert.ErrorContains(t, err, "Log in again")
		assert.False(t, IsUnreachable(err), command)
	}
}

type silent struct{}

func (silent) Status(string) {}
func (silent) Info(string)   {}
func (silent) Warn(string)   {}

func TestTheRegionOfAClusterIsInItsAddress(t *testing.T) {
	for server, region := range map[string]string{"https://A1B2.gr7.eu-west-1.eks.amazonaws.com": "eu-west-1", "https://127.0.0.1:6443": ""} {
		c := Connection{Target: Target{Kubeconfig: fmt.Sprintf(
			"{clusters: [{name: c, cluster: {server: %q}}], contexts: [{name: c, context: {cluster: c}}], current-context: c}", server)}}
		assert.Equal(t, region, c.Region())
	}
}

// This catches a typing mistake in the table.
func TestEachKnownPluralIsRegularOrIsAKnownException(t *testing.T) {
	irregular := map[string]string{"Gateway": "gateways", "IngressClassParams": "ingressclassparams"}
	for _, plurals := range knownPlurals {
		for kind, plural := range plurals {
			regular, _ := meta.UnsafeGuessKindToResource(schema.GroupVersionKind{Kind: kind})
			assert.Equal(t, cmp.Or(irregular[kind], regular.Resource), plural)
		}
	}
}
