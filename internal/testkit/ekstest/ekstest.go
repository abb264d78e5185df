// Package ekstest keeps tests away from AWS, and reads the tokens that they get.
package ekstest

import (
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
)

// RunOnLoopback sends every request for another host to a proxy that refuses it and fails the run.
func RunOnLoopback(m *testing.M) int {
	var strayed atomic.Bool
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		strayed.Store(true)
		fmt.Fprintln(os.Stderr, "FAIL: a test tried to reach", r.Host)
		w.WriteHeader(http.StatusForbidden)
	}))
	defer proxy.Close()
	for name, value := range map[string]string{"HTTP_PROXY": proxy.URL, "HTTPS_PROXY": proxy.URL, "NO_PROXY": "localhost"} {
		if err := os.Setenv(name, value); err != nil {
			panic(err)
		}
	}
	if code := m.Run(); code != 0 || !strayed.Load() {
		return code
	}
	return 1
}

// Presigned returns the URL in a token.
func Presigned(t *testing.T, token string) *url.URL {
	t.Helper()
	encoded, ok := strings.CutPrefix(token, "k8s-aws-v1.")
	require.True(t, ok, token)
	text, err := base64.RawURLEncoding.DecodeString(encoded)
	require.NoError(t, err)
	u, err := url.Parse(string(text))
	require.NoError(t, err)
	return u
}

// KeyOf returns the ID of the access key that signed a URL.
func KeyOf(u *url.URL) string {
	key, _, _ := strings.Cut(u.Query().Get("X-Amz-Credential"), "/")
	return key
}

// APIServer stands for a cluster. It replies with the token that it was sent, in a header.
func APIServer(t *testing.T) (url, authority string) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Token", strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
	}))
	t.Cleanup(server.Close)
	return server.URL, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
}

// Everywhere has a region of each partition.
var Everywhere = []string{
	"us-east-1", "ap-southeast-7", "cn-northwest-1", "us-gov-west-1", "eusc-de-east-1",
	"us-iso-east-1", "us-isob-east-1", "eu-isoe-west-1", "us-isof-south-1",
}
