package cluster

import (
	"io"
	"net"
	"net/http"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/streaming/pkg/httpstream"
	"k8s.io/streaming/pkg/httpstream/spdy"
)

// forwardPort serves the part of the kubelet's API that lies behind pods/portforward.
func (k *kubelet) forwardPort(w http.ResponseWriter, r *http.Request) {
	worker := k.findWorker(r.PathValue("namespace"), r.PathValue("pod"))
	if worker == nil {
		http.NotFound(w, r)
		return
	}
	if _, err := httpstream.Handshake(r, w, []string{"portforward.k8s.io"}); err != nil {
		return
	}
	connection := spdy.NewResponseUpgrader().UpgradeResponse(w, r, func(stream httpstream.Stream, replySent <-chan struct{}) error {
		if stream.Headers().Get(corev1.StreamType) == corev1.StreamTypeData {
			go func() {
				<-replySent
				k.join(stream, net.JoinHostPort(worker.ip, stream.Headers().Get(corev1.PortHeader)))
			}()
		}
		return nil
	})
	if connection != nil {
		<-connection.CloseChan()
		_ = connection.Close()
	}
}

// join copies between a stream and a pod's address, and closes the stream if nothing listens there.
func (k *kubelet) join(stream io.ReadWriteCloser, address string) {
	defer stream.Close()
	target, _ := k.network.resolve(address)
	pod, err := net.Dial("tcp", target)
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(pod, stream)
		_ = pod.Close()
	}()
	_, _ = io.Copy(stream, pod)
}
