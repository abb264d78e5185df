package e2e

import (
	"maps"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/cluster"
	"github.com/pulumiawslbc/pulumi-awslbc/tests/stack"
)

func TestANamespaceIsNeverDeletedOrChanged(t *testing.T) {
	w := start(t)
	in := func(namespace string, more values) pulumi.RunFunc {
		args := values{"namespace": namespace, "createNamespace": true, "replicaCount": 1}
		maps.Copy(args, more)
		return stack.Install(args)
	}
	// moveIn puts someone's Secret and label there, and returns the namespace as it then is.
	moveIn := func(w *world, namespace string) string {
		w.kubectl("create", "secret", "generic", "theirs", "--namespace="+namespace)
		w.kubectl("label", "namespace", namespace, "team=shop")
		return w.get("namespace/"+namespace, ".metadata")
	}
	untouched := func(w *world, namespace, was string) {
		w.Helper()
		assert.Equal(w, was, w.get("namespace/"+namespace, ".metadata"))
		w.kubectl("get", "secret/theirs", "--namespace="+namespace)
	}

	w.step("one that the component made outlives it, and serves the next install", func(w *world) {
		w.up(in("made", nil))
		was := moveIn(w, "made")
		assert.NotContains(w, w.ok(w.stack.Run(w.Context(), "destroy", "--preview-only", "--diff")).Output, `"Namespace made"`)
		w.ok(w.destroy())
		untouched(w, "made", was)
		assert.Empty(w, w.leftovers())

		w.ok(w.preview(in("made", nil)))
		w.converges(in("made", nil))
		w.ok(w.stack.Refresh(w.Context()))
		w.settled()
		w.withEnv("AWSLBC_TEARDOWN", "orphan", func() { w.ok(w.destroy()) })
		untouched(w, "made", was)
	})

	w.step("one whose create lost its reply is found by the next up", func(w *world) {
		var lost atomic.Bool
		w.Cluster.Proxy().SetRule(func(r *http.Request) cluster.Fault {
			if r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/namespaces") && !lost.Swap(true) {
				return cluster.ResetAfter
			}
			return cluster.Pass
		})
		w.withEnv("KUBECONFIG", w.Cluster.Proxy().Kubeconfig, func() { w.fails(w.tryUp(in("lost", nil)), "already exists") })
		was := moveIn(w, "lost")
		w.converges(in("lost", nil))
		w.ok(w.destroy())
		untouched(w, "lost", was)
	})

	w.step("one that was there before is used as it is, with adopt too", func(w *world) {
		w.kubectl("create", "namespace", "found")
		was := moveIn(w, "found")
		w.ok(w.preview(in("found", nil)))
		w.converges(in("found", values{"adopt": true}))
		w.ok(w.destroy())
		untouched(w, "found", was)
	})
}
