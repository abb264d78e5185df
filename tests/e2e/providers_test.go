package e2e

import (
	"maps"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/stack"
)

func TestATransformInTypeScriptKeepsTheProviders(t *testing.T) {
	w := startWithAWS(t)
	aws := w.aws
	w.installStandInAWS()
	w.startPodIdentity()
	ambient := startWith(t, "")
	w.stack.Env["KUBECONFIG"] = ambient.Cluster.Kubeconfig
	program, err := filepath.Abs(filepath.Join("testdata", "providers.js"))
	require.NoError(t, err)
	w.stack.Env["DRIVER_PROGRAM"], w.stack.Env["DRIVER_PROJECT"] = program, stack.Project
	run := func(w *world, scope, operation string) driven {
		args := stack.Required(values{"replicaCount": 1, "iam": values{"irsa": values{"oidcProviderArn": oidc}}})
		maps.Copy(args, aws.Values())
		w.stack.Env["PROVIDERS"] = w.json(values{
			"scope": scope, "args": args, "ingress": ingressWith(nil),
			"kubeconfig": w.Cluster.Kubeconfig, "elsewhere": ambient.Cluster.Kubeconfig,
		})
		// The driver takes the ambient kubeconfig from the lab that runs it.
		runner := &world{T: w.T, Lab: ambient.Lab, stack: w.stack}
		return runner.drive(w.example("typescript"), operation)
	}

	w.step("a transform of each component", func(w *world) {
		assert.Contains(w, run(w, "component", "up").Outputs["hostname"], "elb.amazonaws.com")
		w.admits()
		assert.Empty(w, ambient.under(w).kubectl("get", "crds,deployments", "--all-namespaces", "--output=name"))
		for _, kind := range []string{"Deployment", "Policy"} {
			assert.Contains(w, w.state().OfKind(kind)[0].Provider, "::named::", kind)
		}
	})
	w.step("a transform of the whole stack", func(w *world) {
		assert.Empty(w, run(w, "stack", "preview").Changes)
	})
}

func TestAStackThatLosesItsProviderDoesNotMove(t *testing.T) {
	w := start(t)
	named := through("k8s", values{"kubeconfig": w.Cluster.Kubeconfig})
	w.up(named)
	other := startWith(t, "")

	w.step("to the cluster of the ambient kubeconfig", func(w *world) {
		w.withEnv("KUBECONFIG", other.Cluster.Kubeconfig, func() {
			advice := []string{"no longer passes a Kubernetes provider", other.Cluster.URL, "`providers`"}
			w.whole(func() {
				w.fails(w.preview(stack.Install(nil)), advice...)
				w.fails(w.tryUp(stack.Install(nil), "--continue-on-error"), advice...)
				w.up(named)
			})
		})
		assert.Empty(w, other.under(w).kubectl("get", "crds,deployments", "--all-namespaces", "--output=name"))
	})
	w.step("the default provider passes if it leads to the same cluster", func(w *world) {
		w.whole(func() { w.up(stack.Install(nil)) })
	})
}
