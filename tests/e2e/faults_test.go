package e2e

import (
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/cluster"
	"github.com/pulumiawslbc/pulumi-awslbc/tests/stack"
)

// phases holds a resource from each phase of an install.
var phases = []string{"customresourcedefinitions", "clusterroles", "secrets", "deployments", "mutatingwebhookconfigurations"}

// faultEverything gives the first write to each path a reset before it is sent and the next a
// reset after, and the first read of each path a reset. It returns what it has hit so far.
func (w *world) faultEverything() (hit func() []string) {
	var (
		mutex  sync.Mutex
		faults []string
	)
	seen := map[string]int{}
	w.Cluster.Proxy().SetRule(func(r *http.Request) cluster.Fault {
		plan := []cluster.Fault{cluster.ResetBefore, cluster.ResetAfter}
		names := []string{"before write", "after write"}
		if r.Method == http.MethodGet {
			plan, names = plan[:1], []string{"read"}
		}
		key := names[0] + r.URL.Path
		if seen[key] == len(plan) || isManagerFix(r) || isDiscovery(r) {
			return cluster.Pass
		}
		mutex.Lock()
		defer mutex.Unlock()
		faults = append(faults, names[seen[key]]+" "+r.URL.Path+"/")
		seen[key]++
		return plan[seen[key]-1]
	})
	return func() []string {
		mutex.Lock()
		defer mutex.Unlock()
		return slices.Clone(faults)
	}
}

// isDiscovery picks the reads that client-go retries a second later, each in turn: resetting all
// of them would only make the test slow.
func isDiscovery(r *http.Request) bool {
	return strings.Count(path.Clean(r.URL.Path), "/") <= 3 && r.URL.Path != "/openapi/v2"
}

func (w *world) wasHit(faults []string, kind, resource string) {
	w.Helper()
	assert.True(w, slices.ContainsFunc(faults, func(fault string) bool {
		return strings.HasPrefix(fault, kind) && strings.Contains(fault, "/"+resource+"/")
	}), "no fault of the kind %q hit %s", kind, resource)
}

// newerChart returns a chart of the next patch version, whose CRDs differ.
func (w *world) newerChart() values {
	return values{"path": w.copyChart(
		[3]string{"Chart.yaml", "version: " + stack.ChartVersion, "version: 3.8.1"},
		[3]string{"crds/crds.yaml", "TargetGroupBinding is the Schema", "TargetGroupBinding is the newer Schema"},
	)}
}

func (w *world) hasNewerCRDs() bool {
	return strings.Contains(w.get("crd/targetgroupbindings.elbv2.k8s.aws", "..description"), "the newer Schema")
}

func TestOneUpSurvivesResetsInEveryPhase(t *testing.T) {
	w := start(t)
	w.stack.Env["KUBECONFIG"] = w.Cluster.Proxy().Kubeconfig

	w.step("install", func(w *world) {
		hit := w.faultEverything()
		assert.Contains(w, w.up(stack.Install(nil)).Output, "retrying in")
		for _, resource := range phases {
			w.wasHit(hit(), "before write", resource)
			w.wasHit(hit(), "after write", resource)
		}
		for _, resource := range []string{"customresourcedefinitions", "clusterroles", "deployments", "pods", "mutatingwebhookconfigurations"} {
			w.wasHit(hit(), "read", resource)
		}
		w.admits()
	})
	w.step("update and upgrade", func(w *world) {
		hit := w.faultEverything()
		w.unrefused(func() {
			w.up(stack.Install(values{"chart": w.newerChart(), "values": values{"logLevel": "debug"}, "certificates": values{"caGeneration": 2}}))
		})
		for _, resource := range phases {
			w.wasHit(hit(), "after write", resource)
		}
		assert.True(w, w.hasNewerCRDs())
		w.Cluster.Proxy().SetRule(nil)

		// The engine keeps the error of an update that then succeeded, and so applies it once more.
		generation := w.get(deployment, ".metadata.generation")
		w.ok(w.stack.Up(w.Context()))
		assert.Equal(w, generation, w.get(deployment, ".metadata.generation"))
		w.settled()
	})
	w.step("a destroy that a lasting fault stops finishes when it is run again", func(w *world) {
		w.Cluster.Proxy().SetRule(func(r *http.Request) cluster.Fault {
			if r.Method == http.MethodDelete && strings.Contains(r.URL.Path, "/deployments/") {
				return cluster.ResetAfter
			}
			return cluster.Pass
		})
		w.fails(w.destroy(), "connection reset")
		hit := w.faultEverything()
		w.ok(w.destroy())
		w.wasHit(hit(), "after write", "clusterroles")
		assert.Empty(w, w.leftovers())
	})
}

func TestOverloadIsRetriedAndInvalidObjectsAreNot(t *testing.T) {
	w := start(t)
	w.stack.Env["KUBECONFIG"] = w.Cluster.Proxy().Kubeconfig

	w.step("an invalid object fails at once", func(w *world) {
		result := w.fails(w.tryUp(stack.Install(values{"values": values{"dnsPolicy": "Sometimes"}})), "Sometimes")
		assert.NotContains(w, result.Output, "retrying in")
	})
	w.step("429 and 503 are retried", func(w *world) {
		faults := []cluster.Fault{cluster.Status429, cluster.Status503}
		w.Cluster.Proxy().SetRule(func(r *http.Request) (fault cluster.Fault) {
			if len(faults) > 0 && r.Method != http.MethodGet && strings.Contains(r.URL.Path, "/deployments") {
				fault, faults = faults[0], faults[1:]
			}
			return fault
		})
		assert.Contains(w, w.up(stack.Install(nil)).Output, "attempt 2 of")
		assert.Equal(w, 2, w.Cluster.Proxy().Faults())
	})
	w.step("an unreachable cluster makes nothing vanish", func(w *world) {
		before := len(w.state().Deployment.Resources)
		w.Cluster.Proxy().Down(true)
		w.fails(w.stack.Refresh(w.Context()), "unreachable")
		w.fails(w.destroy(), "cannot reach the cluster", "PULUMI_K8S_DELETE_UNREACHABLE=true pulumi destroy")
		assert.Len(w, w.state().Deployment.Resources, before)
	})
	w.step("one that is gone for good takes one command", func(w *world) {
		w.withEnv("PULUMI_K8S_DELETE_UNREACHABLE", "true", func() { w.ok(w.destroy()) })
		assert.Empty(w, w.state().Deployment.Resources)
	})
}

func TestAControllerThatNeverGetsReady(t *testing.T) {
	w := start(t)
	failsWith := func(w *world, program pulumi.RunFunc, texts ...string) {
		result := w.fails(w.tryUp(program), texts...)
		require.NotContains(w, strings.Join(result.Changes(), "\n"), "WebhookConfiguration")
	}

	w.step("without instance metadata", func(w *world) {
		failsWith(w, stack.Install(values{"region": nil, "vpcId": nil}),
			"will not become ready", "CrashLoopBackOff", "Its last log lines", "EC2Metadata", "set the inputs region and vpcId")
	})
	noImage := stack.Install(values{"values": values{"image": values{"repository": "example.com/missing"}}})
	w.step("without its image", func(w *world) {
		failsWith(w, noImage, "will not become ready", "ImagePull", "Check the input image")
	})
	w.step("the image may have been pushed since, so the next up is judged by a new pod", func(w *world) {
		before := w.get("pods", ".items[*].metadata.name")
		blamed := regexp.MustCompile(`will not become ready: pod (\S+)`).FindStringSubmatch(w.fails(w.tryUp(noImage)).Output)
		require.NotEmpty(w, blamed)
		assert.NotContains(w, before, blamed[1])
	})
	w.step("destroy finishes all the same", func(w *world) {
		w.ok(w.destroy())
		assert.Empty(w, w.leftovers())
	})
	w.step("without a node", func(w *world) {
		w.Cluster.SetSchedulable(false)
		failsWith(w, stack.Install(values{"readyTimeoutSeconds": 3}), "timed out after 3s", "Unschedulable", "Add nodes")
	})
	w.step("the next up waits again, though nothing has changed", func(w *world) {
		w.Cluster.SetSchedulable(true)
		assert.Contains(w, w.up(stack.Install(nil)).Changes(), "update Rollout lbc-rollout")
		w.admits()
	})
	w.step("with no pod, a ClusterIP Service is still admitted", func(w *world) {
		w.Cluster.SetSchedulable(false)
		w.kubectl("delete", "pods", "--all", "--namespace=kube-system")
		w.kubectl("create", "service", "clusterip", "kube-dns", "--tcp=53", "--namespace=kube-system")
		refusals := w.Cluster.Probe(w.Context()).Stop().Refusals
		require.NotEmpty(w, refusals)
		for _, refusal := range refusals {
			assert.Contains(w, refusal, "LoadBalancer")
		}
	})
}
