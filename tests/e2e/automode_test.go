package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/cluster"
	"github.com/pulumiawslbc/pulumi-awslbc/tests/stack"
)

func TestServicesWithNoClassStayWithAutoMode(t *testing.T) {
	w := start(t)
	w.apply(values{
		"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": values{"name": "nodeclasses.eks.amazonaws.com"},
		"spec": values{
			"group": "eks.amazonaws.com", "scope": "Cluster", "names": values{"plural": "nodeclasses", "kind": "NodeClass"},
			"versions": []any{values{"name": "v1", "served": true, "storage": true, "schema": values{"openAPIV3Schema": values{"type": "object"}}}},
		},
	}, nodeMonitoringCRD())
	w.kubectl("wait", "--for=condition=Established", "crds", "--all")
	proxy := w.Cluster.Proxy()
	w.stack.Env["KUBECONFIG"] = proxy.Kubeconfig

	silentOnAutoMode := func(r *http.Request) cluster.Fault {
		if strings.HasSuffix(r.URL.Path, "/apis/eks.amazonaws.com") {
			return cluster.Status503
		}
		return cluster.Pass
	}
	unsaid := stack.Install(values{"replicaCount": 1})

	w.step("the controller does not take them", func(w *world) {
		assert.NotContains(w, w.up(unsaid).Output, "warning")
		assert.Empty(w, w.classOfNewService())
		w.settled()
	})
	w.step("nor when the cluster fails to say that it runs Auto Mode", func(w *world) {
		proxy.SetRule(silentOnAutoMode)
		defer proxy.SetRule(nil)
		w.fails(w.tryUp(unsaid), "cannot tell whether the cluster runs EKS Auto Mode")
		assert.Empty(w, w.classOfNewService())
	})
	w.step("it does if the values say so", func(w *world) {
		w.up(stack.Install(values{"replicaCount": 1, "values": values{"enableServiceMutatorWebhook": true}}))
		assert.Equal(w, "service.k8s.aws/nlb", w.classOfNewService())
	})
	w.step("a controller that takes them does not stop without a word", func(w *world) {
		assert.Contains(w, w.ok(w.preview(unsaid)).Output, "set this to true to keep them")
	})
	w.step("a destroy that runs the program does not need the cluster's answer", func(w *world) {
		proxy.SetRule(silentOnAutoMode)
		w.ok(w.stack.DestroyWithProgram(w.Context()))
		assert.Empty(w, w.leftovers())
	})
}

func (w *world) classOfNewService() string {
	return w.kubectl("create", "service", "loadbalancer", "web", "--tcp=80", "--dry-run=server", "--output=jsonpath={.spec.loadBalancerClass}")
}

// nodeMonitoringCRD is that of the add-on eks-node-monitoring-agent, which shares Auto Mode's API group.
func nodeMonitoringCRD() values { return crd("eks.amazonaws.com", "NodeDiagnostic") }

func TestAnAddOnInAutoModesGroupIsNotAutoMode(t *testing.T) {
	w := start(t)
	w.apply(nodeMonitoringCRD())
	w.kubectl("wait", "--for=condition=Established", "crds", "--all")
	// This leaves the objects that a release which took the cluster for Auto Mode has left.
	w.up(onePod(values{"enableServiceMutatorWebhook": false}, 0))
	require.Empty(t, w.classOfNewService())

	w.up(onePod(nil, 0))
	assert.Equal(t, "service.k8s.aws/nlb", w.classOfNewService())
	w.settled()
}
