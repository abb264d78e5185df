package source

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/internal/testkit/testchart"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/fetch"
)

const (
	indexPath   = "/charts/index.yaml"
	archivePath = "/charts/chart-" + chart.DefaultVersion + ".tgz"
	// proxiedHost can never resolve, so only a proxy reaches it.
	proxiedHost = "charts.invalid"
)

// server serves files on loopback, after any faults that a test has queued for them.
type server struct {
	*httptest.Server
	mu       sync.Mutex
	files    map[string][]byte
	faults   map[string][]http.HandlerFunc
	requests int
	// admit, if set, sees each request first, and answers those that it refuses.
	admit func(http.ResponseWriter, *http.Request) bool
}

func newServer(t *testing.T) *server {
	t.Helper()
	s := &server{files: map[string][]byte{}, faults: map[string][]http.HandlerFunc{}}
	s.Server = httptest.NewUnstartedServer(s)
	s.Config.ErrorLog = log.New(io.Discard, "", 0)
	t.Cleanup(s.Close)
	return s
}

// startTLS starts the server and trusts it through SSL_CERT_FILE.
func (s *server) startTLS(t *testing.T) {
	t.Helper()
	public, private, err := ed25519.GenerateKey(rand.Reader)
	require.NoError(t, err)
	template := &x509.Certificate{
		DNSNames:    []string{proxiedHost},
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1), net.IPv6loopback},
		NotAfter:    time.Now().Add(time.Hour),
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	require.NoError(t, err)
	s.TLS = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: private}}}
	s.StartTLS()
	trusted := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})
	t.Setenv(certFileEnv, writeFile(t, filepath.Join(t.TempDir(), "ca.pem"), string(trusted)))
}

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	s.requests++
	data, found := s.files[r.URL.Path]
	var fault http.HandlerFunc
	if queue := s.faults[r.URL.Path]; len(queue) > 0 {
		fault, s.faults[r.URL.Path] = queue[0], queue[1:]
	}
	s.mu.Unlock()

	// Go repeats a request by itself when a reused connection fails, which would hide the fault.
	w.Header().Set("Connection", "close")
	switch {
	case s.admit != nil && !s.admit(w, r):
	case fault != nil:
		fault(w, r)
	case !found:
		http.NotFound(w, r)
	default:
		testchart.SetRegistryHeaders(w.Header(), r.URL.Path, data)
		send(data)(w, r)
	}
}

func (s *server) fail(path string, faults ...http.HandlerFunc) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults[path] = faults
}

func (s *server) requestCount() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.requests
}

func (s *server) requireLogin(user, password string) {
	s.admit = func(w http.ResponseWriter, r *http.Request) bool {
		if gotUser, gotPassword, _ := r.BasicAuth(); gotUser == user && gotPassword == password {
			return true
		}
		w.Header().Set("WWW-Authenticate", `Basic realm="charts"`)
		w.WriteHeader(http.StatusUnauthorized)
		return false
	}
}

func send(data []byte) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", strconv.Itoa(len(data)))
		_, _ = w.Write(data)
	}
}

func status(code int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }
}

func redirect(to string) http.HandlerFunc {
	return http.RedirectHandler(to, http.StatusFound).ServeHTTP
}

func reset(w http.ResponseWriter, _ *http.Request) {
	conn, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		panic(err)
	}
	if secure, ok := conn.(*tls.Conn); ok {
		conn = secure.NetConn()
	}
	_ = conn.(*net.TCPConn).SetLinger(0)
	_ = conn.Close()
}

func dropHalfway(data []byte) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", strconv.Itoa(len(data)))
		_, _ = w.Write(data[:len(data)/2])
		_ = http.NewResponseController(w).Flush()
		panic(http.ErrAbortHandler)
	}
}

// newRepository isolates the test and serves the default version, and any others, over https.
func newRepository(t *testing.T, others ...string) (*server, Source) {
	t.Helper()
	isolate(t)
	s := newServer(t)
	listing := "entries:\n  nginx: [{version: 3.7.1, urls: [nginx.tgz]}]\n  " + chart.Name + ":\n"
	for _, version := range append(others, chart.DefaultVersion) {
		data := testchart.Tiny(version).Archive(t)
		s.files["/charts/chart-"+version+".tgz"] = data
		listing += fmt.Sprintf("  - {version: %s, digest: '%s', urls: [chart-%[1]s.tgz]}\n", version, fetch.Digest(data))
	}
	s.files[indexPath] = []byte(listing)
	s.startTLS(t)
	return s, Source{Repository: s.URL + "/charts"}
}

// listOnly replaces the index with one in JSON that has a single entry and no digest.
func (s *server) listOnly(name, link string) {
	s.files[indexPath] = fmt.Appendf(nil, `{"entries": {%q: [{"version": %q, "urls": [%q]}]}}`, name, chart.DefaultVersion, link)
}
