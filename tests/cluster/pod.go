package cluster

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"
)

// controllerName names both the container that is really run and the tool that runs as it.
// Every other container is only reported to be running.
const controllerName = "aws-load-balancer-controller"

// A podWorker takes one pod from scheduling to deletion.
type podWorker struct {
	*kubelet
	pod *corev1.Pod
	// container is the controller's, or else the pod's first.
	container *corev1.Container
	dir       string
	ip        string

	// wanted ends when the pod's deletion begins, grace when its grace period is over, and
	// exists when the pod or the cluster is gone. Each ends no later than the next.
	wanted, grace, exists context.Context
	terminate             func(grace time.Duration)
	abort                 func()

	statusMu sync.Mutex
	status   podStatus
}

func (k *kubelet) startWorker(ctx context.Context, pod *corev1.Pod) *podWorker {
	index := slices.IndexFunc(pod.Spec.Containers, func(c corev1.Container) bool { return c.Name == controllerName })
	w := &podWorker{
		kubelet:   k,
		pod:       pod,
		container: &pod.Spec.Containers[max(index, 0)],
		dir:       k.cluster.path("pods", pod.Namespace+"_"+pod.Name+"_"+string(pod.UID)[:8]),
		ip:        k.network.allocateIP(),
	}

	exists, abort := context.WithCancel(ctx)
	grace, endGrace := context.WithCancel(exists)
	wanted, unwant := context.WithCancel(grace)
	w.exists, w.grace, w.wanted, w.abort = exists, grace, wanted, abort
	w.terminate = func(period time.Duration) {
		unwant()
		time.AfterFunc(period, endGrace)
	}

	k.running.Go(w.run)
	return w
}

func (w *podWorker) run() {
	if w.schedule() && w.mountSecrets() && w.pullImage() {
		if w.container.Name == controllerName {
			w.superviseController()
		} else {
			w.report(func(s *podStatus) { s.State, s.Ready = runningSince(metav1.Now()), true })
		}
	}
	<-w.wanted.Done()

	options := metav1.DeleteOptions{GracePeriodSeconds: new(int64(0)), Preconditions: &metav1.Preconditions{UID: &w.pod.UID}}
	w.insist(func() error { return w.client().Delete(w.exists, w.pod.Name, options) })
}

// schedule, like the steps after it, returns false if the pod is deleted first.
func (w *podWorker) schedule() bool {
	if w.pod.Spec.NodeName != "" {
		return true
	}
	if w.unschedulable.Load() {
		w.unscheduled("0/1 nodes are available: 1 node(s) were unschedulable.")
	}
	if w.pod.Spec.HostNetwork && !w.takeHostPorts() {
		return false
	}
	for w.unschedulable.Load() {
		if !sleep(w.wanted, retryInterval) {
			return false
		}
	}
	return w.retry("FailedScheduling", func() error {
		_, err := create(w.wanted, w.client(), &corev1.Binding{
			TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Binding"},
			ObjectMeta: metav1.ObjectMeta{Name: w.pod.Name, UID: w.pod.UID},
			Target:     corev1.ObjectReference{Kind: "Node", Name: nodeName},
		}, "binding")
		return err
	})
}

func (w *podWorker) unscheduled(message string) {
	w.warn("FailedScheduling", message)
	w.patchStatus(map[string]any{"conditions": []any{
		condition(corev1.PodScheduled, false, metav1.Now(), corev1.PodReasonUnschedulable, message),
	}})
}

func (w *podWorker) takeHostPorts() bool {
	if len(w.hostPorts) == cap(w.hostPorts) {
		w.unscheduled(fmt.Sprintf("0/%d nodes are available: %[1]d node(s) didn't have free ports for the requested pod ports.", Nodes))
	}
	select {
	case w.hostPorts <- struct{}{}:
		context.AfterFunc(w.exists, func() { <-w.hostPorts })
		return true
	case <-w.wanted.Done():
		return false
	}
}

// pullImage fails for ever on an image with "missing" in its name.
func (w *podWorker) pullImage() bool {
	image := w.container.Image
	if !strings.Contains(image, "missing") {
		return true
	}
	cause := fmt.Sprintf("failed to pull and unpack image %[1]q: failed to resolve reference %[1]q: not found", image)
	w.warn("Failed", fmt.Sprintf("Failed to pull image %q: %s", image, cause))
	w.report(func(s *podStatus) { s.State = waiting("ErrImagePull", cause) })
	if sleep(w.wanted, time.Second) {
		message := fmt.Sprintf("Back-off pulling image %q: ErrImagePull: %s", image, cause)
		w.report(func(s *podStatus) { s.State = waiting("ImagePullBackOff", message) })
	}
	return false
}

// retry repeats a step until it works, with an event for each new failure. It returns false if
// the pod is deleted first.
func (w *podWorker) retry(reason string, step func() error) bool {
	var last string
	for ok := w.wanted.Err() == nil; ok; ok = sleep(w.wanted, retryInterval) {
		err := step()
		if err == nil {
			return true
		}
		if err.Error() != last && w.wanted.Err() == nil {
			last = err.Error()
			w.warn(reason, last)
		}
	}
	return false
}

// insist repeats a write for as long as the pod exists.
func (w *podWorker) insist(write func() error) {
	for write() != nil {
		if !sleep(w.exists, retryInterval) {
			return
		}
	}
}

func (w *podWorker) client() dynamic.ResourceInterface {
	return w.cluster.Dynamic.Resource(pods).Namespace(w.pod.Namespace)
}

func seconds[T int32 | int64](n T) time.Duration { return time.Duration(n) * time.Second }
