package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/cluster"
	"github.com/pulumiawslbc/pulumi-awslbc/tests/stack"
	"github.com/pulumiawslbc/pulumi-awslbc/tests/toolchain"
)

// installMesh applies the Gateway API's CRDs, as a service mesh does.
func (w *world) installMesh() {
	w.kubectl("apply", "--server-side", "--field-manager=mesh", "--filename", filepath.Join(toolchain.GatewayCRDs(), "standard"))
	w.kubectl("wait", "--for=condition=Established", "crds", "--all")
}

// reload restarts the pods as Reloader does, by an annotation on their template.
func (w *world) reload(count int) {
	template := values{"metadata": values{"annotations": values{"reloader.stakater.com/last-reloaded-from": fmt.Sprint(count)}}}
	w.kubectl("patch", "--namespace=kube-system", deployment, "--field-manager=Reloader", "--patch", w.json(values{"spec": values{"template": template}}))
	w.kubectl("rollout", "status", "--namespace=kube-system", deployment)
	w.eventually("the old pods to stop", func() bool { return w.get("pods", "..deletionTimestamp") == "" })
	w.awaitWebhook()
}

// unreadableRecord is another install's, in a form that this release cannot read.
func unreadableRecord() values {
	return values{
		"apiVersion": "v1", "kind": "ConfigMap", "data": values{"install": `{"id": ["from", "the", "future"]}`},
		"metadata": values{"name": "awslbc-tenant.second", "namespace": "kube-system", "labels": values{"awslbc/install": "second"}},
	}
}

// autoModeClass returns a GatewayClass of Auto Mode's, and the configuration that it uses.
func autoModeClass() []values {
	class := cluster.GatewayClass("auto-mode", "auto-mode")
	class["spec"].(values)["controllerName"] = "eks.amazonaws.com/gateway-alb"
	return []values{class, cluster.LoadBalancerConfiguration("auto-mode")}
}

// undisturbed asserts that the drift job finds nothing, and that an up leaves the pods alone.
func (w *world) undisturbed() {
	w.Helper()
	pods := w.get("pods", ".items[*].metadata.name")
	assert.NotContains(w, w.ok(w.nightly()).Output, "warning")
	assert.Empty(w, w.up(w.stack.Program).Changes())
	assert.Equal(w, pods, w.get("pods", ".items[*].metadata.name"))
}

func TestTheCRDsOfAServiceMeshAreNoChange(t *testing.T) {
	w := start(t)
	w.up(onePod(nil, 0))
	w.installMesh()
	w.apply(autoModeClass()...)
	w.undisturbed()

	w.step("until a GatewayClass names this controller", func(w *world) {
		w.apply(cluster.GatewayClass("ours", "auto-mode"))
		assert.Contains(w, w.up(w.stack.Program).Output, "GatewayClass ours")
		w.eventually("the class to be accepted", func() bool { return w.get("gatewayclass/ours", ".metadata.finalizers") != "" })
		w.undisturbed()
	})
}

func TestReloadersAnnotationIsNoChange(t *testing.T) {
	w := start(t)
	w.up(onePod(nil, 0))
	w.reload(1)
	w.undisturbed()

	w.step("also once a refresh has put it in the state", func(w *world) {
		w.ok(w.stack.Refresh(w.Context()))
		w.undisturbed()
	})
}

func TestARecordThatCannotBeRead(t *testing.T) {
	w := start(t)
	w.apply(unreadableRecord())
	w.step("stops no other install", func(w *world) {
		w.up(onePod(nil, 0))
		w.undisturbed()
	})
	w.step("stops its own, with advice that works", func(w *world) {
		w.applyRecord(recordName, "{")
		w.fails(w.tryUp(onePod(nil, 0)), "kube-system/"+recordName, "cannot be read", "delete")
		w.fails(w.destroy(), "kube-system/"+recordName)
		w.kubectl("delete", "--namespace=kube-system", "configmap/"+recordName)
		w.whole(func() { w.up(onePod(nil, 0)) })
	})
	w.step("and a destroy leaves it", func(w *world) {
		w.ok(w.destroy())
		assert.Equal(w, []string{"configmap/awslbc-tenant.second"}, w.leftovers())
	})
}

func TestEachGateThatReportsDriftNamesTheCause(t *testing.T) {
	w := start(t)
	w.up(onePod(nil, 0))
	for _, drift := range []struct{ deleted, cause string }{
		{"configmap/" + recordName, "the install's record is missing"},
		{"crd/globalaccelerators.aga.k8s.aws", "globalaccelerators.aga.k8s.aws is missing"},
		{"clusterrolebinding/" + stack.Release + "-rolebinding", "ClusterRoleBinding " + stack.Release + "-rolebinding"},
	} {
		w.step(drift.deleted, func(w *world) {
			w.kubectl("delete", "--namespace=kube-system", drift.deleted)
			_, diagnostics, _ := strings.Cut(w.fails(w.preview(onePod(nil, 0), "--expect-no-changes")).Output, "Diagnostics:")
			assert.Contains(w, diagnostics, drift.cause)
			w.up(onePod(nil, 0), "--refresh")
		})
	}
}

func TestAClassThatNobodyMakesIsAWarning(t *testing.T) {
	w := start(t)
	program := onePod(values{"createIngressClassResource": false}, 0)
	const missing = `the cluster has no IngressClass "alb"`
	assert.Contains(t, w.up(program).Output, missing)
	assert.Contains(t, w.ok(w.preview(program, "--expect-no-changes")).Output, missing)

	w.apply(values{
		"apiVersion": "networking.k8s.io/v1", "kind": "IngressClass",
		"metadata": values{"name": "alb"}, "spec": values{"controller": "ingress.k8s.aws/alb"},
	})
	w.undisturbed()
}
