package cluster

import (
	"fmt"
	"math/rand/v2"
	"net"
	"strconv"
)

// The range lies below the ports that Linux and macOS hand to outgoing connections.
const firstPort, portCount = 20000, 10000

// reservePorts finds TCP ports for a child to listen on, and keeps them until the cleanups run.
// Holding the UDP port of the same number keeps every other cluster, in any process, off them.
func reservePorts(n int, release *cleanups) ([]int, error) {
	var ports []int
	for range portCount {
		port := firstPort + rand.IntN(portCount)
		claim, err := net.ListenPacket("udp", loopback(port))
		if err != nil {
			continue
		}
		if !canListen(port) {
			_ = claim.Close()
			continue
		}
		release.add(func() { _ = claim.Close() })
		if ports = append(ports, port); len(ports) == n {
			return ports, nil
		}
	}
	return nil, fmt.Errorf("no free port on 127.0.0.1 between %d and %d", firstPort, firstPort+portCount)
}

func canListen(port int) bool {
	listener, err := net.Listen("tcp", loopback(port))
	return err == nil && listener.Close() == nil
}

func loopback(port int) string { return "127.0.0.1:" + strconv.Itoa(port) }
