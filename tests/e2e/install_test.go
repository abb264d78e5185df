package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/cluster"
	"github.com/pulumiawslbc/pulumi-awslbc/tests/stack"
)

// withIngress is the component and an Ingress that uses its output. There is no AWS to wait for.
func withIngress(args values) pulumi.RunFunc {
	return func(ctx *pulumi.Context) error {
		lbc, err := stack.Controller(ctx, "lbc", args)
		if err != nil {
			return err
		}
		ingress := cluster.Ingress("app", "")
		ingress["spec"].(values)["ingressClassName"] = lbc.IngressClassName
		ingress["metadata"] = values{"name": "app", "annotations": values{"pulumi.com/skipAwait": "true", "alb.ingress.kubernetes.io/group.order": "1"}}
		_, err = stack.Register(ctx, "kubernetes:networking.k8s.io/v1:Ingress", "app", ingress)
		return err
	}
}

func TestLifeOfAnInstall(t *testing.T) {
	w := start(t)
	debug := values{"values": values{"logLevel": "debug"}}
	var logs, certificate string

	w.step("the first up works and refuses nothing", func(w *world) {
		log := w.logPluginVerbosely()
		w.unrefused(func() { logs = w.up(stack.Install(nil), "--diff").Output })
		logs += log()
		certificate = w.servingCertificate()
		outputs := w.outputs()
		assert.Equal(w, w.trusted(), outputs["caBundle"])
		assert.Subset(w, outputs, values{
			"namespace": "kube-system", "serviceAccountName": stack.Release, "ingressClassName": "alb",
			"chartVersion": stack.ChartVersion, "appVersion": "v" + stack.ChartVersion,
		})
	})

	w.step("no private key is in the logs, the diff or the state", func(w *world) {
		state := w.state()
		keys := w.state("--show-secrets").OfKind("PrivateKey")
		require.Len(w, keys, 2)
		for _, key := range keys {
			w.keyNotIn(plaintext(w, key.Outputs["privateKeyPem"]), state.Text+logs)
		}
		w.lacks(state.Text, w.Dir)
	})

	w.step("a second up changes nothing and downloads nothing", func(w *world) {
		requests := w.Repository.Requests.Load()
		assert.Empty(w, w.up(stack.Install(nil)).Changes())
		assert.Equal(w, requests, w.Repository.Requests.Load())
	})

	w.step("nor does one from another folder with an empty cache", func(w *world) {
		require.NoError(w, w.stack.Move(filepath.Join(w.Dir, "elsewhere")))
		require.NoError(w, w.stack.NewHome(filepath.Join(w.Dir, "another-home")))
		// A folder with the chart's name is not the chart.
		require.NoError(w, os.Mkdir(filepath.Join(w.stack.Dir, stack.Release), 0o700))
		requests := w.Repository.Requests.Load()
		w.settled()
		assert.Greater(w, w.Repository.Requests.Load(), requests)
	})

	w.step("nor does the same chart at another path", func(w *world) {
		assert.Empty(w, w.up(stack.Install(values{"chart": values{"path": w.copyChart()}})).Changes())
		w.stack.Program = stack.Install(values{"chart": values{"path": w.copyChart()}})
		w.settled()
	})

	w.step("a new log level updates the Deployment alone, and waits for it", func(w *world) {
		w.unrefused(func() {
			assert.Equal(w, []string{"update Admission lbc-admission", "update Deployment lbc-" + stack.Release, "update Rollout lbc-rollout"},
				w.up(stack.Install(debug)).Changes())
		})
		assert.Equal(w, certificate, w.servingCertificate())
		w.trustsOnlyTheCurrentCA()
		assert.Empty(w, w.ok(w.stack.Refresh(w.Context())).Changes())
	})

	w.step("a refresh restores a deleted Secret and an edited caBundle", func(w *world) {
		ca := w.trusted()
		w.kubectl("delete", "--namespace=kube-system", w.mountedSecret())
		w.kubectl("patch", mutating, "--type=json", `--patch=[{"op":"replace","path":"/webhooks/2/clientConfig/caBundle","value":"AAAA"}]`)
		w.up(stack.Install(debug), "--refresh")
		assert.Equal(w, ca, w.trusted())
		assert.Equal(w, certificate, w.servingCertificate())
		w.admits()
	})

	w.step("fewer replicas refuse nothing", func(w *world) {
		w.unrefused(func() { w.up(stack.Install(values{"values": values{"logLevel": "debug", "replicaCount": 1}})) })
		assert.Len(w, strings.Fields(w.kubectl("get", "pods", "--namespace=kube-system", "--output=name")), 1)
	})

	w.step("a restart by hand is no drift", func(w *world) {
		old := w.kubectl("get", "pods", "--namespace=kube-system", "--output=name")
		w.kubectl("rollout", "restart", "--namespace=kube-system", deployment)
		// No up attends this pod's stop, so it could cost the next step a probe.
		w.eventually("the old pod to go", func() bool {
			return !strings.Contains(w.kubectl("get", "pods", "--namespace=kube-system", "--output=name"), old)
		})
		assert.Empty(w, w.ok(w.stack.Refresh(w.Context())).Changes())
		w.settled()
	})

	w.step("destroy refuses nothing and leaves only the CRDs", func(w *world) {
		w.unrefused(func() { w.ok(w.destroy()) })
		assert.Empty(w, w.leftovers())
		assert.Contains(w, w.kubectl("get", "crds"), "targetgroupbindings.elbv2.k8s.aws")
	})

	w.step("an Ingress that uses the output is admitted in the same up", func(w *world) {
		w.up(withIngress(nil))
		assert.Equal(w, "alb", w.kubectl("get", "ingress/app", "--output=jsonpath={.spec.ingressClassName}"))
		w.settled()
	})
}

// TestPlainChartAlwaysDiffers is the control: the check that the component passes can fail.
func TestPlainChartAlwaysDiffers(t *testing.T) {
	w := start(t)
	program := func(ctx *pulumi.Context) error { return stack.PlainChart(ctx, w.Repository.URL, nil) }
	w.up(program)
	// The engine also swaps one default provider for another, which it does not show.
	changes := slices.DeleteFunc(w.ok(w.preview(program)).Changes(), func(change string) bool { return change == "delete kubernetes default" })
	assert.Equal(t, []string{
		"replace Secret lbc:kube-system/aws-load-balancer-tls",
		"update MutatingWebhookConfiguration lbc:aws-load-balancer-webhook",
		"update ValidatingWebhookConfiguration lbc:aws-load-balancer-webhook",
	}, changes)
}
