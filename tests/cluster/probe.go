package cluster

import (
	"context"
	"fmt"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
)

const probeInterval = 100 * time.Millisecond

// A Probe measures whether the cluster admits Services while something else goes on.
type Probe struct {
	stop    context.CancelFunc
	running sync.WaitGroup

	mu     sync.Mutex
	result Result
}

// Result is what a Probe saw.
type Result struct {
	// Sent counts requests of both types.
	Sent int
	// Mutated counts the Services that came back with a loadBalancerClass.
	Mutated int
	// Refusals has the time, the Service's type and the error of each request that failed.
	Refusals []string
}

// Probe dry-runs the creation of a ClusterIP and of a LoadBalancer Service every 100 ms, straight
// at the API server, until Stop or the end of the context. Each type is sent at least once.
func (c *Cluster) Probe(ctx context.Context) *Probe {
	ctx, stop := context.WithCancel(ctx)
	p := &Probe{stop: stop}
	client := c.Dynamic.Resource(services).Namespace("default")
	for _, serviceType := range []string{"ClusterIP", "LoadBalancer"} {
		p.running.Go(func() {
			ticker := time.NewTicker(probeInterval)
			defer ticker.Stop()
			for {
				p.send(ctx, client, serviceType)
				select {
				case <-ticker.C:
				case <-ctx.Done():
					return
				}
			}
		})
	}
	return p
}

// Stop waits for the requests in flight and returns the result. It may be called more than once.
func (p *Probe) Stop() Result {
	p.stop()
	p.running.Wait()
	return p.result
}

func (p *Probe) send(ctx context.Context, client dynamic.ResourceInterface, serviceType string) {
	// Cancelling a request in flight would hide a refusal, or invent one.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()

	created, err := client.Create(ctx, &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "v1",
		"kind":       "Service",
		"metadata":   map[string]any{"name": "admission-probe"},
		"spec":       map[string]any{"type": serviceType, "ports": []any{map[string]any{"port": int64(80)}}},
	}}, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})

	p.mu.Lock()
	defer p.mu.Unlock()
	p.result.Sent++
	if err != nil {
		p.result.Refusals = append(p.result.Refusals, fmt.Sprintf("%s %s: %v", time.Now().Format("15:04:05.000"), serviceType, err))
	} else if class, _, _ := unstructured.NestedString(created.Object, "spec", "loadBalancerClass"); class != "" {
		p.result.Mutated++
	}
}
