package teardown

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/internal/testkit/kubetest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/teardown/holders"
)

func TestAnObjectThatIsNeverReleasedIsNamed(t *testing.T) {
	c, log := kubetest.Connect(t, kube.Connect, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case strings.HasSuffix(r.URL.Path, "/ingresses"):
			_, _ = io.WriteString(w, `{"items": [{"metadata": {"namespace": "shop", "name": "web",
				"deletionTimestamp": "2026-01-01T00:00:00Z", "finalizers": ["group.ingress.k8s.aws/shared"]}}]}`)
		case r.URL.Path == "/apis/networking.k8s.io/v1":
			_, _ = io.WriteString(w, `{"resources": [{"name": "ingresses", "kind": "Ingress"}]}`)
		case strings.Contains(r.URL.Path, "customresourcedefinitions"):
			w.WriteHeader(http.StatusNotFound)
		default:
			_, _ = io.WriteString(w, "{}")
		}
	})
	release := func(policy string) error {
		terms := holders.Terms{Settings: holders.Settings{Policy: policy}, Scope: holders.Scope{Running: &appsv1.Deployment{}}}
		return Release{Terms: terms}.Apply(t.Context(), c, manifest.Install{})
	}
	require.ErrorContains(t, release(holders.PolicyFail), "waiting for the controller to release:\n  Ingress shop/web")

	require.NoError(t, release(holders.PolicyOrphan))
	assert.Contains(t, strings.Join(log.Warnings, "\n"), "Ingress shop/web")
}
