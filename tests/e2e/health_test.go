package e2e

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/stack"
)

const asleep = "the controller is asleep"

// nightly runs the drift job on the last program.
func (w *world) nightly() stack.Result {
	return w.stack.Preview(w.Context(), "--refresh", "--expect-no-changes")
}

// beside adds something that is not the component's to a program.
func beside(program pulumi.RunFunc, name string) pulumi.RunFunc {
	return func(ctx *pulumi.Context) error {
		later(ctx, name, nil)
		return program(ctx)
	}
}

func (w *world) awaitPods(field, want string) {
	w.eventually("the pods", func() bool { return w.get("pods", ".items[*]"+field) == want })
}

func TestEverydayRunsTellTheTruthAboutHealth(t *testing.T) {
	var denied atomic.Bool
	w := startBehindIAM(t, func(*http.Request) bool { return !denied.Load() })
	// A wait that should not be fails soon.
	program := stack.Install(values{"readyTimeoutSeconds": 60})
	w.up(program)
	healthy := func(w *world) {
		w.awaitWebhook()
		assert.NotContains(w, w.ok(w.nightly()).Output, "warning")
	}
	passesAsleep := func(w *world, other, cause string) {
		for _, result := range []stack.Result{w.ok(w.preview(beside(program, other))), w.up(beside(program, other))} {
			assert.Contains(w, result.Output, cause)
			assert.Contains(w, result.Output, asleep)
			_, diagnostics, _ := strings.Cut(result.Output, "Diagnostics:")
			assert.Equal(w, 1, strings.Count(diagnostics, "warning:"), diagnostics)
			assert.NotContains(w, strings.Join(result.Changes(), "\n"), "lbc")
		}
	}

	w.step("the nightly check passes on a healthy install", healthy)
	w.step("O6: the cluster has no nodes", func(w *world) {
		w.Cluster.SetSchedulable(false)
		w.kubectl("delete", "pods", "--all", "--namespace=kube-system")
		w.awaitPods(".status.conditions[0].reason", "Unschedulable Unschedulable")
		passesAsleep(w, "first", "Unschedulable")
		assert.Contains(w, w.ok(w.nightly()).Output, asleep)
		w.fails(w.tryUp(stack.Install(values{"readyTimeoutSeconds": 2, "logLevel": "debug"})), "Add nodes")
		w.Cluster.SetSchedulable(true)
		w.up(program)
	})
	w.step("O6: the Deployment is scaled to 0", func(w *world) {
		w.kubectl("scale", "--namespace=kube-system", deployment, "--replicas=0")
		passesAsleep(w, "second", "scaled to 0")
		assert.Contains(w, w.ok(w.nightly()).Output, "which `pulumi up --refresh` undoes")
		w.up(program, "--refresh")
		healthy(w)
	})
	w.step("O7: no pod is ready", func(w *world) {
		w.kubectl("set", "image", "--namespace=kube-system", deployment, "*=example.com/missing:v1")
		w.eventually("the pull to fail", func() bool { return strings.Contains(w.get("pods", "..waiting.reason"), "Image") })
		result := w.fails(w.preview(program, "--expect-no-changes"), "the controller is not healthy", "Image")
		assert.Contains(w, result.Changes(), "update Rollout lbc-rollout")
		w.up(program, "--refresh")
		healthy(w)
	})
	w.step("AWS has come to deny the controller", func(w *world) {
		denied.Store(true)
		w.settled()
		w.fails(w.nightly(), "AccessDenied")
		w.fails(w.tryUp(program, "--refresh"), "AccessDenied")
		denied.Store(false)
		healthy(w)
	})
	w.step("the webhook does not answer", func(w *world) {
		w.Cluster.BlockPort(9443)
		w.kubectl("rollout", "restart", "--namespace=kube-system", deployment)
		w.kubectl("rollout", "status", "--namespace=kube-system", deployment)
		w.eventually("the old pods to stop", func() bool { return len(strings.Fields(w.get("pods", ".items[*].metadata.name"))) == 2 })
		w.fails(w.nightly(), "the webhook does not answer", "failed calling webhook")
		w.Cluster.BlockPort(0)
		healthy(w)
	})
	w.step("O8: an edit by hand is named until it is undone or is in the program", func(w *world) {
		w.kubectl("patch", "ingressclassparams/alb", "--type=merge", `--patch={"spec":{"scheme":"internet-facing","inboundCIDRs":["0.0.0.0/0"]}}`)
		w.kubectl("set", "env", "--namespace=kube-system", deployment, "ADDED=by-hand")
		w.kubectl("rollout", "status", "--namespace=kube-system", deployment)
		for range 2 {
			result := w.fails(w.nightly(), "IngressClassParams alb", "spec.scheme", "spec.inboundCIDRs", `"ADDED"`, "kubectl-set")
			assert.NotContains(w, result.Output, "by-hand")
			w.up(program, "--refresh")
		}
		w.settled()

		w.kubectl("patch", "ingressclassparams/alb", "--type=merge", `--patch={"spec":{"scheme":null,"inboundCIDRs":null}}`)
		w.up(stack.Install(values{"values": values{"env": values{"ADDED": "by-hand"}}}), "--refresh")
		healthy(w)
	})
	w.step("a provided certificate is in its last stretch", func(w *world) {
		ca := w.issue("root", "", nil, 24*time.Hour)
		leaf := w.issue("webhook", webhookHost, ca, 20*time.Minute)
		require.Greater(w, time.Since(leaf.cert.NotBefore), 2*time.Until(leaf.cert.NotAfter))
		w.up(stack.Install(values{
			"values":       values{"env": values{"ADDED": "by-hand"}},
			"certificates": values{"provided": values{"caCert": ca.certPEM, "cert": leaf.certPEM, "key": leaf.keyPEM}},
		}))
		w.settled()
		w.fails(w.nightly(), "certificates.provided: expires at")
	})
}
