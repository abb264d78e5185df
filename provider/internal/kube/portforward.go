package kube

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/transport/spdy"
)

// GetFromPod returns the page that a pod serves over HTTP at a port and a path. Like `kubectl port-forward` it goes
// through the kubelet, since a security group may keep the API server from the pod's own port.
func (c *Client) GetFromPod(ctx context.Context, pod *corev1.Pod, port, path string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, shortTimeout)
	defer cancel()
	var page []byte
	// client-go's handshake does not end with its context, so it runs apart.
	done := make(chan error, 1)
	go func() {
		stream, err := c.forward(ctx, pod, port)
		if err == nil {
			page, err = getOver(stream, path)
		}
		done <- err
	}()
	select {
	case err := <-done:
		return page, err
	case <-ctx.Done():
		return nil, fmt.Errorf("port %s of the pod %s: %w", port, pod.Name, ctx.Err())
	}
}

// forward opens a connection to a pod's port, which lasts until the context ends.
func (c *Client) forward(ctx context.Context, pod *corev1.Pod, port string) (io.ReadWriter, error) {
	transport, upgrader, err := spdy.RoundTripperFor(c.config)
	if err != nil {
		return nil, err
	}
	url := c.rest.Post().AbsPath(podPath(pod), "portforward").URL()
	connection, _, err := spdy.NewDialer(upgrader, &http.Client{Transport: transport}, http.MethodPost, url).Dial("portforward.k8s.io")
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = connection.Close() })

	// The kubelet connects once it has both streams.
	headers := http.Header{}
	headers.Set(corev1.PortHeader, port)
	headers.Set(corev1.PortForwardRequestIDHeader, "0")
	headers.Set(corev1.StreamType, corev1.StreamTypeError)
	if _, err := connection.CreateStream(headers); err != nil {
		return nil, err
	}
	headers.Set(corev1.StreamType, corev1.StreamTypeData)
	return connection.CreateStream(headers)
}

func getOver(stream io.ReadWriter, path string) ([]byte, error) {
	if _, err := fmt.Fprintf(stream, "GET %s HTTP/1.1\r\nHost: localhost\r\n\r\n", path); err != nil {
		return nil, err
	}
	response, err := http.ReadResponse(bufio.NewReader(stream), nil)
	if err != nil {
		return nil, fmt.Errorf("GET %s: %w", path, err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("GET %s: %s", path, response.Status)
	}
	return io.ReadAll(response.Body)
}
