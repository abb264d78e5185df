package cluster

import (
	"io"
	"net"
	"net/http"
	"net/netip"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"time"
)

// Endpoints cannot be loopback addresses, so the node and its pods get addresses from the range
// reserved for benchmarks. No packet is ever sent to them.
const nodeIP = "198.18.0.1"

// network stands in for the cluster's network. The API server asks its socket for a made-up
// address, and it joins that connection to a port on loopback.
type network struct {
	socket   string
	closeLag time.Duration
	blocked  atomic.Int64

	mu     sync.Mutex
	lastIP netip.Addr
	routes map[string]string
}

func (c *Cluster) startNetwork(closeLag time.Duration) (*network, error) {
	// A socket's path is limited to about 100 bytes, which a test's own folder can exceed.
	dir, err := c.tempDir()
	if err != nil {
		return nil, err
	}
	n := &network{socket: filepath.Join(dir, "egress"), closeLag: closeLag, lastIP: netip.MustParseAddr(nodeIP), routes: map[string]string{}}
	listener, err := net.Listen("unix", n.socket)
	if err != nil {
		return nil, err
	}
	c.cleanups.add(serve(listener, n))
	return n, nil
}

func (n *network) allocateIP() string {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.lastIP = n.lastIP.Next()
	return n.lastIP.String()
}

// route leads ip:port to a loopback address until the returned function is called.
func (n *network) route(ip string, port int, target string) (remove func()) {
	address := net.JoinHostPort(ip, strconv.Itoa(port))
	n.mu.Lock()
	defer n.mu.Unlock()
	n.routes[address] = target
	return func() {
		n.mu.Lock()
		defer n.mu.Unlock()
		delete(n.routes, address)
	}
}

func (n *network) resolve(address string) (target string, ok bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	target, ok = n.routes[address]
	return target, ok
}

// BlockPort drops the API server's new connections to that port of any pod, as a security group
// does. Zero blocks none.
func (c *Cluster) BlockPort(port int) { c.kubelet.network.blocked.Store(int64(port)) }

// ServeHTTP answers the API server's CONNECT requests.
func (n *network) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	for n.blocked.Load() == int64(portOf(r.URL.Host)) {
		if !sleep(r.Context(), retryInterval) {
			return
		}
	}
	target, ok := n.resolve(r.URL.Host)
	if !ok {
		http.Error(w, "no route to host", http.StatusBadGateway)
		return
	}
	backend, err := net.Dial("tcp", target)
	if err != nil {
		http.Error(w, "connection refused", http.StatusBadGateway)
		return
	}
	defer backend.Close()

	client, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer client.Close()
	if _, err := io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n"); err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(backend, buffered)
		_ = backend.Close()
	}()
	_, _ = io.Copy(lateGoodbye{client, n.closeLag}, backend)
}

// closeNotifyLength is the size of the record with which TLS 1.3 closes a connection.
const closeNotifyLength = 24

// lateGoodbye holds back a server's last TLS record.
type lateGoodbye struct {
	io.Writer
	lag time.Duration
}

func (l lateGoodbye) Write(p []byte) (int, error) {
	if len(p) == closeNotifyLength {
		time.Sleep(l.lag)
	}
	return l.Writer.Write(p)
}
