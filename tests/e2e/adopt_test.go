package e2e

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/cluster"
	"github.com/pulumiawslbc/pulumi-awslbc/tests/stack"
	"github.com/pulumiawslbc/pulumi-awslbc/tests/toolchain"
)

// adoption is a running controller with live objects, which something other than awslbc installed.
type adoption struct {
	withAWS
	uids string
}

// oldValues has a setting that the component's program leaves out, and that must therefore go.
func (w withAWS) oldValues() values {
	all := stack.Required(w.aws.Values())
	all["env"] = values{"STALE": "yes"}
	return all
}

func (w withAWS) withLiveObjects() adoption {
	w.awaitWebhook()
	w.apply(cluster.Ingress("app", "alb"), cluster.LoadBalancerService("app"))
	w.awaitLoadBalancers(2)
	w.eventually("the TargetGroupBinding", func() bool { return w.kubectl("get", "targetgroupbindings", "--output=name") != "" })
	return adoption{w, w.identities()}
}

func (w *world) identities() string {
	const uids = "--output=jsonpath={.items[*].metadata.uid}"
	return w.kubectl("get", "crds,ingressclasses,deployments,ingresses,targetgroupbindings,services", "--all-namespaces", uids)
}

// adopted asserts that the component now owns the same objects.
func (a adoption) adopted() {
	assert.Equal(a, a.uids, a.identities())
	assert.Equal(a, 2, a.loadBalancers())
	assert.NotRegexp(a, "STALE|minReadySeconds", a.get(deployment, ".spec"))
	assert.NotContains(a, a.get("service/aws-load-balancer-webhook-service", ".spec.selector"), "pod-template-hash")
	assert.NotEqual(a, "secret/aws-load-balancer-tls", a.mountedSecret())
	a.trustsOnlyTheCurrentCA()
}

func (a adoption) program(more values) pulumi.RunFunc {
	args := a.aws.Values()
	maps.Copy(args, more)
	return stack.Install(args)
}

// takeOver runs the component with adopt. Each object must be imported: newer providers refuse to create over it.
func (a adoption) takeOver() {
	var result stack.Result
	stopped := a.podsStoppedWhileListed()
	a.unrefused(func() { result = a.up(a.program(values{"adopt": true})) })
	assert.Empty(a, stopped(), "a pod with no preStop sleep was deleted while its Service still listed it")
	for _, change := range ofKubernetes(result.Changes()) {
		if strings.HasPrefix(change, "create ") && strings.Contains(change, " lbc-") {
			assert.Regexp(a, `^create (CustomResourceDefinitionPatch|Secret|PrivateKey|\w+Cert|CertRequest) `, change)
		}
	}
	a.adopted()
	a.settled()
}

// podsStoppedWhileListed watches for what makes a refusal possible, since the probe hits that
// instant only now and then: an endpoint that is listed as terminating.
func (w *world) podsStoppedWhileListed() func() []string {
	slices := schema.GroupVersionResource{Group: "discovery.k8s.io", Version: "v1", Resource: "endpointslices"}
	watch, err := w.Cluster.Dynamic.Resource(slices).Namespace("kube-system").Watch(w.Context(), metav1.ListOptions{})
	require.NoError(w, err)
	found := make(chan []string)
	go func() {
		var events []string
		for event := range watch.ResultChan() {
			if text, _ := json.Marshal(event.Object); strings.Contains(string(text), `"terminating":true`) {
				events = append(events, string(text))
			}
		}
		found <- events
	}()
	return func() []string {
		watch.Stop()
		return <-found
	}
}

func (w withAWS) helmInstall(helm string, flags ...string) {
	args := append([]string{"install", stack.Release, stack.Release, "--repo", w.Repository.URL, "--namespace=kube-system", "--values=-"}, flags...)
	w.tool(w.json(w.oldValues()), helm, args...)
}

func TestAdoptFromHelm(t *testing.T) {
	w := startWithAWS(t)
	w.helmInstall("helm")
	a := w.withLiveObjects()

	result := w.fails(w.tryUp(a.program(nil)), `the Helm release "aws-load-balancer-controller"`, "Deployment kube-system/", "adopt: true", "migrating.md")
	assert.NotContains(t, strings.Join(result.Changes(), "\n"), "lbc-aws-load-balancer")
	w.fails(w.preview(a.program(values{"adopt": true, "releaseName": "another"})), "set releaseName and namespace to match")
	w.ok(w.preview(a.program(values{"adopt": true})))
	a.takeOver()

	w.kubectl("delete", "secrets", "--namespace=kube-system", "--selector=owner=helm,name="+stack.Release)
	assert.NotContains(t, w.kubectl("get", "secrets", "--namespace=kube-system", "--output=name")+"\n", "secret/aws-load-balancer-tls\n")
	assert.Empty(t, w.tool("", "helm", "list", "--namespace=kube-system", "--short"))
	w.stack.Program = a.program(nil)
	w.settled()
}

// Terraform's helm_release is Helm's library, applying on the client side under the provider's name.
func TestAdoptFromTerraform(t *testing.T) {
	w := startWithAWS(t)
	helm, err := toolchain.Bin("helm")
	require.NoError(t, err)
	renamed := filepath.Join(w.Dir, "terraform-provider-helm_v3.0.2_x5")
	require.NoError(t, os.Symlink(helm, renamed))
	w.helmInstall(renamed, "--server-side=false")
	w.withLiveObjects().takeOver()
}

func TestAdoptFromARelease(t *testing.T) {
	w := startWithAWS(t)
	release := func(opts ...pulumi.ResourceOption) pulumi.RunFunc {
		return func(ctx *pulumi.Context) error {
			return stack.PlainRelease(ctx, w.Repository.URL, w.oldValues(), opts...)
		}
	}
	w.up(release())
	a := w.withLiveObjects()
	w.unrefused(func() { w.up(release(pulumi.RetainOnDelete(true))) })
	a.takeOver()
}

// The recipe for a Chart is code, so these run the TypeScript that the docs show.
func TestAdoptFromAChart(t *testing.T) {
	t.Parallel()
	for _, source := range []string{"v3", "v4", "v3 with certificates", "v4 with certificates"} {
		t.Run(source, func(t *testing.T) {
			w := startWithAWS(t)
			dir := w.example("typescript")
			program, err := filepath.Abs(filepath.Join("testdata", "chart.js"))
			require.NoError(t, err)
			w.stack.Env["DRIVER_PROGRAM"], w.stack.Env["DRIVER_PROJECT"] = program, stack.Project
			run := func(retain bool) {
				w.stack.Env["CHART"] = w.json(values{"source": source, "retain": retain, "repository": w.Repository.URL, "values": w.oldValues()})
				w.drive(dir, "up")
			}
			run(false)
			a := w.withLiveObjects()
			w.unrefused(func() { run(true) })
			a.takeOver()
		})
	}
}
