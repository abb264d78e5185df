package cluster

import (
	"fmt"
	"net"
	"strings"
	"sync"
	"time"
)

// Distant returns the path of an administrator's kubeconfig by which the API server is a round trip
// away. It delays bytes and not requests, so a new connection costs what it would on a real network:
// one round trip for TCP, and one for TLS. Bandwidth is not limited.
func (c *Cluster) Distant(roundTrip time.Duration) (kubeconfig string, err error) {
	listener, err := net.Listen("tcp", loopback(0))
	if err != nil {
		return "", err
	}
	c.cleanups.add(func() { _ = listener.Close() })
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go relay(client, strings.TrimPrefix(c.URL, "https://"), roundTrip)
		}
	}()
	kubeconfig = c.path(fmt.Sprintf("distant-%s.kubeconfig", roundTrip))
	return kubeconfig, writeKubeconfig(kubeconfig, "https://"+listener.Addr().String(), c.CA, c.adminToken)
}

// relay joins a client to a server until either closes the connection.
func relay(client net.Conn, address string, roundTrip time.Duration) {
	defer func() { _ = client.Close() }()
	// The kernel has answered the client's handshake at once.
	time.Sleep(roundTrip)
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	var directions sync.WaitGroup
	directions.Go(func() { copyLate(server, client, roundTrip/2) })
	directions.Go(func() { copyLate(client, server, roundTrip/2) })
	directions.Wait()
}

// copyLate delivers each piece a delay after it was sent, with many under way at once, and then closes the receiver.
func copyLate(to, from net.Conn, delay time.Duration) {
	type piece struct {
		bytes []byte
		due   time.Time
	}
	underWay := make(chan piece, 4096)
	go func() {
		defer close(underWay)
		buffer := make([]byte, 64<<10)
		for {
			n, err := from.Read(buffer)
			underWay <- piece{append([]byte(nil), buffer[:n]...), time.Now().Add(delay)}
			if err != nil {
				return
			}
		}
	}()
	for p := range underWay {
		time.Sleep(time.Until(p.due))
		// A receiver that has gone ends the other direction, which closes the sender.
		_, _ = to.Write(p.bytes)
	}
	_ = to.Close()
}
