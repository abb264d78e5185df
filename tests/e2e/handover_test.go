package e2e

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/cluster"
	"github.com/pulumiawslbc/pulumi-awslbc/tests/stack"
)

// runPrinted runs the command that a hand-over has printed, in a shell that finds this Helm.
func (w *world) runPrinted(result stack.Result, helm string) {
	w.Helper()
	command := regexp.MustCompile(`printf .*\| helm upgrade --install .*`).FindString(result.Output)
	require.NotEmpty(w, command, result.Output)
	assert.NotRegexp(w, "--(force|take-ownership)", command)

	pods, certificate := w.get("pods", ".items[*].metadata.uid"), w.servingCertificate()
	generation := w.get(deployment, ".metadata.generation")
	w.withEnv("PATH", filepath.Dir(helm)+":"+w.stack.Env["PATH"], func() { w.tool("", "/bin/sh", "-c", command) })
	assert.Equal(w, generation, w.get(deployment, ".metadata.generation"), "Helm must find the Deployment as it would make it")
	assert.Equal(w, pods, w.get("pods", ".items[*].metadata.uid"))
	assert.Equal(w, certificate, w.servingCertificate())
	w.admits()
}

// hasNothingOfOurs asserts that no object has a record, a mark or a field of awslbc's, and that one certificate is left.
func (w *world) hasNothingOfOurs() {
	w.Helper()
	for key, o := range w.objects() {
		assert.NotRegexp(w, `awslbc[/ ]|awslbc-gate|pulumi\.com/`, o, key)
	}
	assert.Equal(w, "secret/aws-load-balancer-tls", w.kubectl("get", "secrets", "--namespace=kube-system", "--output=name", "--selector=owner!=helm"))
}

func TestFromHelmAndBackTwice(t *testing.T) {
	w := startWithAWS(t)
	w.installStandInAWS()
	w.startPodIdentity()
	log := filepath.Join(w.Dir, "aws.log")
	w.stack.Env["STANDIN_AWS_LOG"] = log
	w.helmInstall("helm", stack.Required(w.aws.Values()))
	w.apply(cluster.Ingress("app", "alb"))
	w.awaitLoadBalancers(1)
	arns := w.loadBalancerARNs()
	adopt := func(more values) pulumi.RunFunc {
		args := w.aws.Values()
		maps.Copy(args, values{"adopt": true, "values": values{"podAnnotations": values{"team": "O'Neil"}}})
		maps.Copy(args, more)
		return stack.Install(args)
	}
	irsa := values{"irsa": values{"oidcProviderArn": oidc}}
	role := ""

	w.unrefused(func() {
		w.up(adopt(values{"iam": irsa}))
		role = w.outputs()["roleArn"].(string)

		w.step("a role that would be deleted stops the hand-over first", func(w *world) {
			before := w.objects()
			w.withEnv("AWSLBC_TEARDOWN", "handOver", func() { w.fails(w.destroy(), "would delete the controller's role", "Nothing has changed") })
			w.hasObjects(before)
		})
		w.step("M10: removing the component leaves the controller to Helm 3", func(w *world) {
			w.up(adopt(values{"iam": irsa, "teardown": values{"policy": "handOver"}}))
			result := w.up(func(*pulumi.Context) error { return nil })
			assert.Contains(w, result.Output, "the role "+role)
			assert.NotContains(w, w.read(log), `"op":"delete"`)
			w.hasNothingOfOurs()
			w.runPrinted(result, w.helm3())
		})

		const token = "made-up-9d2e"
		w.step("it is adopted again, with no allowance", func(w *world) {
			given := values{"env": values{"API_TOKEN": token}, "podAnnotations": values{"team": "O'Neil"}}
			w.withEnv("PULUMI_K8S_UPSERT_EXISTING_OBJECTS", "true", func() { w.up(adopt(values{"iam": values{"roleArn": role}, "values": given})) })
			w.settled()
		})
		w.step("and a destroy leaves it to Helm 4, with no up before", func(w *world) {
			var result stack.Result
			w.withEnv("AWSLBC_TEARDOWN", "handOver", func() { result = w.ok(w.destroy()) })
			assert.NotContains(w, result.Output, token)
			w.hasNothingOfOurs()
			require.NoError(w, os.WriteFile(filepath.Join(w.stack.Dir, "value-1.txt"), []byte(token), 0o600))
			// Without the history, the command installs and does not upgrade.
			w.helm("uninstall")
			w.runPrinted(result, w.stack.Command(w.Context(), "helm").Path)
		})
	})
	assert.Equal(t, arns, w.loadBalancerARNs())
	assert.Equal(t, role, w.get("serviceaccount/"+stack.Release, `.metadata.annotations.eks\.amazonaws\.com/role-arn`))

	w.step("Helm 4 can then change it with no conflict, and uninstall it", func(w *world) {
		w.tool("", "helm", "upgrade", stack.Release, stack.Release, "--repo", w.Repository.URL, "--namespace=kube-system",
			"--reuse-values", "--set=logLevel=debug,keepTLSSecret=false")
		w.helm("uninstall")
		assert.NotContains(w, strings.Join(w.leftovers(), " "), "deployment")
	})
}

func TestBackingOutAndHandingOverUnderCertManager(t *testing.T) {
	w := start(t)
	require.NoError(t, w.Cluster.StartCertManager(t.Context()))
	w.stack.Env["KUBECONFIG"] = w.Cluster.Proxy().Kubeconfig
	w.helmInstall("helm", stack.Required(values{"replicaCount": 1, "enableCertManager": true}), "--wait")
	before := w.objects()

	w.step("a move to managed certificates is undone", func(w *world) {
		w.unrefused(func() {
			w.killAt(stack.Install(values{"adopt": true, "replicaCount": 1}), killPoint{methods: "PATCH", path: "/validatingwebhookconfigurations/"})
			w.ok(w.destroy())
		})
		w.hasObjects(before)
	})
	w.step("a hand-over leaves the certificate to cert-manager", func(w *world) {
		// cert-manager keeps the bundles, so nothing can move the API server off a pod that stops.
		w.admitsUnattended(func() {
			w.up(stack.Install(values{
				"adopt": true, "replicaCount": 1, "certificates": values{"certManager": values{}}, "teardown": values{"policy": "handOver"},
			}))
		})
		var result stack.Result
		w.admitsUnattended(func() { result = w.ok(w.destroy()) })
		w.unrefused(func() { w.runPrinted(result, w.stack.Command(w.Context(), "helm").Path) })
	})
}
