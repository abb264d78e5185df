// Package cluster runs a throwaway Kubernetes cluster as plain processes on loopback: the real
// control plane, and a stand-in kubelet that runs the real AWS Load Balancer Controller.
package cluster

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
)

const (
	// Name is the cluster's name, which an EKS token must be signed for.
	Name = "demo"
	// Region is the AWS region that the cluster pretends to be in.
	Region = "us-west-2"
	// UsualCloseLag outlasts the pause between two probes, so a pod that stops with a connection in use loses one.
	UsualCloseLag = 150 * time.Millisecond
)

// Options configure a cluster. The zero value is usable.
type Options struct {
	// Dir receives the kubeconfig, and logs under cluster-state. The default is a temporary
	// folder that Stop removes.
	Dir string
	// SecretLag is how long a changed Secret takes to reach the files of a running pod.
	SecretLag time.Duration
	// CloseLag is how long the API server takes to learn that a pod has closed a connection. A
	// request that it sends on that connection meanwhile is lost.
	CloseLag time.Duration
	// SkipProbeDelay makes a pod ready as soon as it answers, whatever its probe's timings.
	SkipProbeDelay bool
	// AWSEndpoint is the loopback URL that controllers call as AWS, such as Moto.URL. Each call
	// takes a few tenths of a second. By default they may look up a target group, and every
	// other call is refused.
	AWSEndpoint string
}

// Cluster is a running cluster.
type Cluster struct {
	// Kubeconfig is the path of a self-contained kubeconfig for an administrator.
	Kubeconfig string
	// Config and Dynamic reach the API server as that administrator, with no rate limit.
	Config  *rest.Config
	Dynamic dynamic.Interface
	// URL is the API server's address, and CA the PEM certificate that verifies it.
	URL string
	CA  []byte
	// EKS decides which EKS tokens the API server accepts.
	EKS *EKS

	state      string
	adminToken string
	pki        *pki
	kubelet    *kubelet
	proxy      *Proxy
	aws        awsFront
	cleanups   cleanups
}

// Start returns once the cluster is ready for use. The context limits only the start: the
// cluster runs until Stop, or until this process dies.
func Start(ctx context.Context, opts Options) (*Cluster, error) {
	c := &Cluster{EKS: newEKS(), adminToken: rand.Text()}
	if err := c.start(ctx, opts); err != nil {
		c.Stop()
		return nil, fmt.Errorf("starting the local cluster: %w", err)
	}
	return c, nil
}

func (c *Cluster) start(ctx context.Context, opts Options) (err error) {
	if err := c.prepareDir(opts.Dir); err != nil {
		return err
	}
	if c.pki, err = newPKI(); err != nil {
		return err
	}
	c.CA = c.pki.caPEM

	network, err := c.startNetwork(opts.CloseLag)
	if err != nil {
		return err
	}
	if err := c.startControlPlane(ctx, network.socket); err != nil {
		return err
	}
	if c.kubelet, err = c.startKubelet(ctx, opts, network); err != nil {
		return err
	}
	if c.proxy, err = c.NewProxy(); err != nil {
		return err
	}

	// The kubeconfig comes last: scripts take it as the sign that the cluster is ready.
	c.cleanups.add(func() { _ = os.Remove(c.Kubeconfig) })
	return writeKubeconfig(c.Kubeconfig, c.URL, c.CA, c.adminToken)
}

// Stop ends every process of the cluster and waits for them. It may be called more than once.
func (c *Cluster) Stop() { c.cleanups.run() }

// cleanups undoes a start in reverse order.
type cleanups struct {
	mu    sync.Mutex
	funcs []func()
}

func (c *cleanups) add(f func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.funcs = append(c.funcs, f)
}

func (c *cleanups) run() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, f := range slices.Backward(c.funcs) {
		f()
	}
	c.funcs = nil
}
