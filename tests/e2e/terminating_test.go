package e2e

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/cluster"
	"github.com/pulumiawslbc/pulumi-awslbc/tests/stack"
)

// hold puts a finalizer on an object, and returns the function that takes it off.
func (w *world) hold(object ...string) (release func()) {
	patch := func(operation string) {
		w.kubectl(slices.Concat([]string{"patch"}, object, []string{"--type=json", "--patch=[" + operation + "]"})...)
	}
	patch(`{"op":"add","path":"/metadata/finalizers","value":["example.com/held"]}`)
	return func() { patch(`{"op":"remove","path":"/metadata/finalizers"}`) }
}

func TestATerminatingCRDStopsAnUpAndAMissingOneIsRestored(t *testing.T) {
	w := start(t)
	w.stack.Env["KUBECONFIG"] = w.Cluster.Proxy().Kubeconfig
	const bindings = "crd/targetgroupbindings.elbv2.k8s.aws"
	program := stack.Install(lone("fail", nil))
	w.up(program)
	release := w.hold(bindings)
	w.kubectl("delete", bindings, "--wait=false")

	w.fails(w.preview(program), "still terminating", "targetgroupbindings.elbv2.k8s.aws")
	w.refusedUnchanged(w.tryUp(program), "still terminating", "targetgroupbindings.elbv2.k8s.aws")

	release()
	w.kubectl("wait", "--for=delete", bindings)
	assert.Contains(t, w.up(program).Changes(), "update Crd lbc-targetgroupbindings.elbv2.k8s.aws")
	w.kubectl("get", bindings)

	w.step("an up with nothing to do then writes nothing", func(w *world) {
		w.Cluster.Proxy().SetRule(func(r *http.Request) cluster.Fault {
			assert.True(w, r.Method == http.MethodGet || r.URL.Query().Has("dryRun"), "%s %s", r.Method, r.URL)
			return cluster.Pass
		})
		defer w.Cluster.Proxy().SetRule(nil)
		assert.Empty(w, w.up(program).Changes())
	})
}

func TestWhatNeverFinishesTerminatingIsAwaitedOnceAndThenNamed(t *testing.T) {
	w := start(t)
	program := stack.Install(values{"replicaCount": 1, "namespace": "ingress", "createNamespace": true, "teardown": values{"timeoutSeconds": 10}})
	w.up(program)

	w.step("a pod", func(w *world) {
		pod := w.kubectl("get", "pods", "--namespace=ingress", "--output=name")
		release := w.hold("--namespace=ingress", pod)
		_, diagnostics, _ := strings.Cut(w.ok(w.destroy()).Output, "Diagnostics:")
		assert.Equal(w, 1, strings.Count(diagnostics, "going on, since a lost node or a finalizer may hold it"))
		output := w.fails(w.tryUp(program), "still terminating", "Pod ingress/"+strings.TrimPrefix(pod, "pod/")).Output
		assert.NotContains(w, output, "adopt")
		release()
	})
	w.step("a namespace", func(w *world) {
		w.kubectl("create", "configmap", "theirs", "--namespace=ingress")
		release := w.hold("--namespace=ingress", "configmap/theirs")
		w.kubectl("delete", "namespace/ingress", "--wait=false")
		w.fails(w.tryUp(program), "still terminating", "kubectl describe namespace ingress")
		release()
		w.kubectl("wait", "--for=delete", "namespace/ingress", "--timeout=2m")
		w.up(program, "--refresh")
		w.admits()
	})
}
