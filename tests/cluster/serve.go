package cluster

import (
	"crypto/tls"
	"io"
	"log"
	"net"
	"net/http"
	"time"
)

// serve answers on the listener until the returned function closes it and all its connections.
func serve(listener net.Listener, handler http.Handler) (stop func()) {
	server := &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute, ErrorLog: silent}
	go func() { _ = server.Serve(listener) }()
	return func() {
		_ = server.Close()
		_ = listener.Close()
	}
}

// silent drops net/http's reports of broken connections, which are routine here.
var silent = log.New(io.Discard, "", 0)

// serveLoopback answers plain HTTP on a new port until the cleanups run, and returns its URL.
func serveLoopback(handler http.Handler, stop *cleanups) (string, error) {
	listener, err := net.Listen("tcp", loopback(0))
	if err != nil {
		return "", err
	}
	stop.add(serve(listener, handler))
	return "http://" + listener.Addr().String(), nil
}

// serveTLS answers on a new port with the cluster's certificate, and returns its address.
func (c *Cluster) serveTLS(handler http.Handler) (string, error) {
	listener, err := tls.Listen("tcp", loopback(0), c.pki.serverConfig())
	if err != nil {
		return "", err
	}
	c.cleanups.add(serve(listener, handler))
	return listener.Addr().String(), nil
}
