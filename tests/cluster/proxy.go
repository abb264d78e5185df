package cluster

import (
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A Proxy stands in front of the API server and injects faults. It speaks HTTP/1.1 only, so one
// reset hits one request. Cluster.CA verifies it, and it passes on any bearer token.
type Proxy struct {
	// Kubeconfig is the path of an administrator's kubeconfig that leads through the proxy.
	Kubeconfig string
	// URL is the proxy's address.
	URL string

	address string
	tls     *tls.Config
	forward httputil.ReverseProxy
	http1   *http.Transport

	mu       sync.Mutex
	rule     Rule
	faults   int
	hold     atomic.Pointer[func(*http.Request)]
	logBytes atomic.Int64
	// stop is nil while the proxy is down.
	stop func()
}

// Proxy returns the cluster's own proxy, which passes everything until it is given a rule.
func (c *Cluster) Proxy() *Proxy { return c.proxy }

// NewProxy starts a further proxy, with a rule of its own. It stops with the cluster.
func (c *Cluster) NewProxy() (*Proxy, error) {
	target, err := url.Parse(c.URL)
	if err != nil {
		return nil, err
	}
	// The port stays reserved while the proxy is down.
	ports, err := reservePorts(1, &c.cleanups)
	if err != nil {
		return nil, err
	}
	transport := &http.Transport{TLSClientConfig: c.pki.clientConfig(), ForceAttemptHTTP2: true, DisableCompression: true}
	p := &Proxy{
		Kubeconfig: c.path(fmt.Sprintf("proxy-%d.kubeconfig", ports[0])),
		URL:        "https://" + loopback(ports[0]),
		address:    loopback(ports[0]),
		tls:        c.pki.serverConfig(),
		http1:      &http.Transport{TLSClientConfig: c.pki.clientConfig(), DisableKeepAlives: true},
		forward: httputil.ReverseProxy{
			Rewrite:       func(r *httputil.ProxyRequest) { r.SetURL(target) },
			Transport:     transport,
			FlushInterval: -1,
			ErrorHandler:  func(w http.ResponseWriter, _ *http.Request, _ error) { reset(w) },
			ErrorLog:      silent,
		},
	}
	if err := p.listen(); err != nil {
		return nil, err
	}
	c.cleanups.add(func() {
		p.Down(true)
		transport.CloseIdleConnections()
	})
	return p, writeKubeconfig(p.Kubeconfig, p.URL, c.CA, c.adminToken)
}

// SetRule applies a rule to the requests that follow. Nil passes them all.
func (p *Proxy) SetRule(rule Rule) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.rule = rule
}

// Hold has each request wait until a function returns, before the rule sees it. Other requests go on meanwhile.
func (p *Proxy) Hold(wait func(*http.Request)) { p.hold.Store(&wait) }

// Faults returns how many faults the proxy's rules have injected.
func (p *Proxy) Faults() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.faults
}

// Down(true) drops every connection and refuses new ones, until Down(false).
func (p *Proxy) Down(down bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case down && p.stop != nil:
		p.stop()
		p.stop = nil
	case !down && p.stop == nil:
		if err := p.listen(); err != nil {
			panic(fmt.Errorf("another program took the proxy's reserved port: %w", err))
		}
	}
}

func (p *Proxy) listen() error {
	listener, err := tls.Listen("tcp", p.address, p.tls)
	if err == nil {
		p.stop = serve(listener, http.HandlerFunc(p.handle))
	}
	return err
}

func (p *Proxy) handle(w http.ResponseWriter, r *http.Request) {
	if wait := p.hold.Load(); wait != nil {
		(*wait)(r)
	}
	switch p.choose(r) {
	case Pass:
		if strings.HasSuffix(r.URL.Path, "/log") {
			w = countingWriter{w, &p.logBytes}
		}
		forward := p.forward
		if r.Header.Get("Upgrade") != "" {
			// HTTP/2 cannot upgrade a connection, as a port-forward must.
			forward.Transport = p.http1
		}
		forward.ServeHTTP(w, r)
	case ResetBefore:
		reset(w)
	case ResetAfter:
		dropping := p.forward
		dropping.ModifyResponse = func(*http.Response) error { return errors.New("reply dropped") }
		dropping.ServeHTTP(w, r)
	case Status429:
		refuse(w, http.StatusTooManyRequests, metav1.StatusReasonTooManyRequests, "Too many requests, please try again later.")
	case Status503:
		refuse(w, http.StatusServiceUnavailable, metav1.StatusReasonServiceUnavailable, "the server is currently unable to handle the request")
	case StaleBundle:
		refuse(w, http.StatusInternalServerError, metav1.StatusReasonInternalError,
			"Internal error occurred: failed calling webhook: tls: failed to verify certificate: x509: certificate signed by unknown authority")
	}
}

func (p *Proxy) choose(r *http.Request) Fault {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.rule == nil {
		return Pass
	}
	fault := p.rule(r)
	if fault != Pass {
		p.faults++
	}
	return fault
}

// reset closes the socket beneath TLS with no linger, which sends RST and no orderly goodbye.
func reset(w http.ResponseWriter) {
	conn, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	socket := conn.(*tls.Conn).NetConn().(*net.TCPConn)
	_ = socket.SetLinger(0)
	_ = socket.Close()
}

func refuse(w http.ResponseWriter, code int32, reason metav1.StatusReason, message string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(int(code))
	_ = json.NewEncoder(w).Encode(metav1.Status{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"},
		Status:   metav1.StatusFailure,
		Code:     code,
		Reason:   reason,
		Message:  message,
	})
}

// LogBytes returns how much of the pods' logs has been read through the proxy.
func (p *Proxy) LogBytes() int64 { return p.logBytes.Load() }

type countingWriter struct {
	http.ResponseWriter
	count *atomic.Int64
}

func (w countingWriter) Write(data []byte) (int, error) {
	w.count.Add(int64(len(data)))
	return w.ResponseWriter.Write(data)
}
