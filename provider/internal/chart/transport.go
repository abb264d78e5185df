package chart

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"time"
)

const (
	certFileEnv = "SSL_CERT_FILE"

	// These end an attempt that stalls, so that the next can start.
	connectTimeout = 10 * time.Second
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
	return &http.Client{
		Timeout: requestTimeout,
		Transport: transport{repo: repo, login: login, Transport: &http.Transport{
			Proxy:                 http.ProxyFromEnvironment,
			DialContext:           (&net.Dialer{Timeout: connectTimeout}).DialContext,
			TLSClientConfig:       config,
			TLSHandshakeTimeout:   connectTimeout,
			ResponseHeaderTimeout: answerTimeout,
		}},
	}, nil
}

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Scheme == "http" && !isLoopback(request.URL.Hostname()) {
		return nil, fmt.Errorf("the repository points to http://%s, which is not encrypted", request.URL.Host)
	}
	request = request.Clone(request.Context())
	request.Header.Set("User-Agent", "pulumi-awslbc")
	// After a redirect it would hand the repository's query to another host.
	request.Header.Del("Referer")
	redirected := request.Response != nil
	if t.login.hasPassword() && (sameOrigin(request.URL, &t.repo.base) || t.login.PassCredentialsAll && !redirected) {
		request.SetBasicAuth(t.login.Username, t.login.Password)
	}
	return t.Transport.RoundTrip(request)
}

func sameOrigin(a, b *url.URL) bool {
	port := func(u *url.URL) string {
		if u.Scheme == "https" && u.Port() == "" {
			return "443"
		}
		return u.Port()
	}
	return a.Scheme == b.Scheme && a.Hostname() == b.Hostname() && port(a) == port(b)
}

func newTLSConfig(login helmRepository) (*tls.Config, error) {
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	// Go reads this variable itself only on Linux and the BSDs, where it too ignores a missing file.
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
	config := &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}
	if login.CertFile != "" {
		pair, err := tls.LoadX509KeyPair(login.CertFile, login.KeyFile)
		if err != nil {
			return nil, fmt.Errorf("reading the client certificate given to `helm repo add`: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}
