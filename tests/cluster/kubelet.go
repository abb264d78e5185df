package cluster

import (
	"context"
	"sync"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

const (
	nodeName    = "local"
	kubeletPort = 10250
	// Nodes is how many nodes the one node counts as, when pods use the host's network.
	Nodes = 2
)

// kubelet stands in for the scheduler and for the kubelet of the cluster's one node.
type kubelet struct {
	cluster       *Cluster
	network       *network
	options       Options
	awsEnv        []string
	unschedulable atomic.Bool
	running       sync.WaitGroup

	mu      sync.Mutex
	workers map[types.UID]*podWorker
	// rotated has the offset in each log at which its current file starts.
	rotated map[string]int
	// hostPorts has a place for each pod that may use the host's network at once.
	hostPorts chan struct{}
}

// SetSchedulable decides whether pods get a node. While it is false, new pods stay Pending.
func (c *Cluster) SetSchedulable(schedulable bool) { c.kubelet.unschedulable.Store(!schedulable) }

func (c *Cluster) startKubelet(ctx context.Context, opts Options, network *network) (*kubelet, error) {
	endpoint, err := c.serveAWS(opts.AWSEndpoint)
	if err != nil {
		return nil, err
	}
	awsEnv, err := c.awsEnvironment(endpoint)
	if err != nil {
		return nil, err
	}
	k := &kubelet{cluster: c, network: network, options: opts, awsEnv: awsEnv, workers: map[types.UID]*podWorker{}}
	k.hostPorts, k.rotated = make(chan struct{}, Nodes), map[string]int{}

	api, err := c.serveTLS(k.handler())
	if err != nil {
		return nil, err
	}
	network.route(nodeIP, kubeletPort, api)
	if _, err := create(ctx, c.Dynamic.Resource(nodes), newNode()); err != nil {
		return nil, err
	}

	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	k.running.Go(func() {
		follow(ctx, c.Dynamic.Resource(pods), "", func(pod *corev1.Pod, deleted bool) { k.observe(ctx, pod, deleted) })
	})
	c.cleanups.add(func() {
		cancel()
		k.running.Wait()
	})
	return k, nil
}

func (k *kubelet) observe(ctx context.Context, pod *corev1.Pod, deleted bool) {
	k.mu.Lock()
	defer k.mu.Unlock()

	w, known := k.workers[pod.UID]
	if !known {
		w = k.startWorker(ctx, pod)
		k.workers[pod.UID] = w
	}
	switch {
	case deleted:
		w.abort()
		delete(k.workers, pod.UID)
	case pod.DeletionGracePeriodSeconds != nil:
		w.terminate(seconds(*pod.DeletionGracePeriodSeconds))
	}
}

func newNode() *corev1.Node {
	return &corev1.Node{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Node"},
		ObjectMeta: metav1.ObjectMeta{
			Name:   nodeName,
			Labels: map[string]string{corev1.LabelHostname: nodeName, corev1.LabelOSStable: "linux"},
		},
		Status: corev1.NodeStatus{
			Addresses:       []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: nodeIP}},
			DaemonEndpoints: corev1.NodeDaemonEndpoints{KubeletEndpoint: corev1.DaemonEndpoint{Port: kubeletPort}},
			Conditions:      []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
		},
	}
}
