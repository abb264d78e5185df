package source

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/fetch"
)

const (
	certFileEnv = "SSL_CERT_FILE"
	// maxDownloadBytes bounds an index or an archive.
	maxDownloadBytes = 32 << 20

	// These timeouts end an attempt that stalls, so that the next attempt can start.
	answerTimeout  = 30 * time.Second
	requestTimeout = 2 * time.Minute
)

// transport keeps every request encrypted, redirects included, and adds a repository's login.
type transport struct {
	*http.Transport
	repo  repository
	login helmRepository
}

func newClient(repo repository, login helmRepository) (*http.Client, error) {
	config, err := newTLSConfig(login)
	if err != nil {
		return nil, err
	}
	base := http.DefaultTransport.(*http.Transport).Clone()
	base.TLSClientConfig, base.ResponseHeaderTimeout = config, answerTimeout
	return &http.Client{Timeout: requestTimeout, Transport: fetch.EndStalls(transport{base, repo, login})}, nil
}

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Scheme == "http" && !isLoopback(request.URL.Hostname()) {
		return nil, fmt.Errorf("the repository points to http://%s, which is not encrypted", request.URL.Host)
	}
	// A link in the index, or a redirect, may carry a token of its own.
	t.repo.hidePath(request.URL)
	request = request.Clone(request.Context())
	request.Header.Set("User-Agent", "pulumi-awslbc")
	// After a redirect, the Referer header would hand the repository's query to another host.
	request.Header.Del("Referer")
	redirected := request.Response != nil
	if t.login.hasPassword() && (sameOrigin(request.URL, &t.repo.base) || t.login.PassCredentialsAll && !redirected) {
		request.SetBasicAuth(t.login.Username, t.login.Password)
	}
	return t.Transport.RoundTrip(request)
}

func sameOrigin(a, b *url.URL) bool {
	return a.Scheme == b.Scheme && strings.TrimSuffix(a.Host, ":443") == strings.TrimSuffix(b.Host, ":443")
}

func newTLSConfig(login helmRepository) (*tls.Config, error) {
	roots, err := x509.SystemCertPool()
	if err != nil {
		return nil, fmt.Errorf("reading the system's CA certificates: %w", err)
	}
	// Go reads this variable itself only on Linux and the BSDs. A missing file is ignored, as it is by Go.
	if bundle, err := os.ReadFile(os.Getenv(certFileEnv)); err == nil {
		roots.AppendCertsFromPEM(bundle)
	}
	if login.CAFile != "" {
		bundle, err := os.ReadFile(login.CAFile)
		if err != nil {
			return nil, fmt.Errorf("reading the CA file given to `helm repo add`: %w", err)
		}
		roots.AppendCertsFromPEM(bundle)
	}
	config := &tls.Config{RootCAs: roots}
	if login.CertFile != "" {
		pair, err := tls.LoadX509KeyPair(login.CertFile, login.KeyFile)
		if err != nil {
			return nil, fmt.Errorf("reading the client certificate given to `helm repo add`: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}
