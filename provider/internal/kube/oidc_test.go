package kube

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func idToken(expiry time.Time) string {
	return "header." + base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, `{"exp": %d}`, expiry.Unix())) + ".signature"
}

// serveOIDC returns a kubeconfig whose ID token has expired, for a cluster that takes only a renewed one.
func serveOIDC(t *testing.T) string {
	renewed := idToken(time.Now().Add(time.Hour))
	issuer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		// One reply does for both the discovery and the token endpoint.
		_ = json.NewEncoder(w).Encode(map[string]string{
			"token_endpoint": "http://" + r.Host, "access_token": "unused", "id_token": renewed, "refresh_token": "next-refresh",
		})
	}))
	t.Cleanup(issuer.Close)
	cluster := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+renewed {
			w.WriteHeader(http.StatusUnauthorized)
		}
		_, _ = fmt.Fprint(w, `{"gitVersion": "v1.34.0"}`)
	}))
	t.Cleanup(cluster.Close)
	return fmt.Sprintf(`
clusters: [{name: c, cluster: {server: %q, insecure-skip-tls-verify: true}}]
contexts: [{name: c, context: {cluster: c, user: u}}]
current-context: c
users:
- name: u
  user:
    auth-provider: {name: oidc, config: {idp-issuer-url: %q, client-id: kubectl, id-token: %q, refresh-token: first-refresh}}
`, cluster.URL, issuer.URL, idToken(time.Now().Add(-time.Hour)))
}

func TestAnOIDCLoginIsRenewedAndSavedOnlyWhereItCameFrom(t *testing.T) {
	for _, form := range []string{"ambient", "path", "content"} {
		t.Run(form, func(t *testing.T) {
			content, dir := serveOIDC(t), t.TempDir()
			for _, name := range []string{"ambient", "path"} {
				require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
			}
			t.Setenv("KUBECONFIG", filepath.Join(dir, "ambient"))

			c, err := Connect(Target{Kubeconfig: map[string]string{"path": filepath.Join(dir, "path"), "content": content}[form]}, true, nil)
			require.NoError(t, err)
			_, err = c.Version(t.Context())
			require.NoError(t, err)

			for _, name := range []string{"ambient", "path"} {
				saved, err := os.ReadFile(filepath.Join(dir, name))
				require.NoError(t, err)
				if name == form {
					assert.Contains(t, string(saved), "next-refresh")
				} else {
					assert.Equal(t, content, string(saved), name)
				}
			}
		})
	}
}
