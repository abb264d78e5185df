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
	arns []string
	// keepsRecord says that no delete of a Release takes Helm's history along.
	keepsRecord bool
}

const dropped = "dropped-settings"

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
	return adoption{withAWS: w, uids: w.identities(), arns: w.loadBalancerARNs()}
}

func (w *world) identities() string {
	const uids = "--output=jsonpath={.items[*].metadata.uid}"
	return w.kubectl("get", "crds,ingressclasses,deployments,ingresses,targetgroupbindings,services", "--all-namespaces", uids)
}

// adopted asserts that the component now owns the same objects.
func (a adoption) adopted() {
	assert.Equal(a, a.uids, a.identities())
	assert.ElementsMatch(a, a.arns, a.loadBalancerARNs())
	assert.NotRegexp(a, "STALE|minReadySeconds", a.get(a.deployment, ".spec"))
	assert.NotContains(a, a.get("service/aws-load-balancer-webhook-service", ".spec.selector"), "pod-template-hash")
	assert.NotEqual(a, "secret/aws-load-balancer-tls", a.mountedSecret())
	a.trustsOnlyTheCurrentCA()
	secrets := func(selector string) string {
		return a.kubectl("get", "secrets", "--namespace=kube-system", "--output=name", "--selector="+selector)
	}
	assert.Equal(a, a.mountedSecret(), secrets("owner!=helm"), "the old certificate must be gone")
	assert.Equal(a, a.keepsRecord, secrets("owner=helm") != "", "Helm's record")
}

func (a adoption) program(more values) pulumi.RunFunc {
	args := a.aws.Values()
	maps.Copy(args, more)
	return stack.Install(args)
}

func (a adoption) takeOver() {
	a.takeOverWith(a.program(values{"adopt": true, "allow": []any{dropped}}))
}

// takeOverWith runs a program that adopts. Each object must be imported: newer providers refuse to create over it.
func (a adoption) takeOverWith(program pulumi.RunFunc) {
	var result stack.Result
	stopped := a.podsStoppedWhileListed()
	a.unrefused(func() { result = a.up(program) })
	assert.Empty(a, stopped(), "a pod with no preStop sleep was deleted while its Service still listed it")
	for _, change := range ofKubernetes(result.Changes()) {
		if strings.HasPrefix(change, "create ") && strings.Contains(change, " lbc-") {
			assert.Regexp(a, `^create (Adopted|Crd|Secret|PrivateKey|\w+Cert|CertRequest) `, change)
		}
	}
	a.adopted()
	a.settled()
}

// destroyed asserts that the adopted install can be removed whole.
func (a adoption) destroyed() {
	a.withEnv("AWSLBC_TEARDOWN", "delete", func() { a.unrefused(func() { a.ok(a.destroy()) }) })
	assert.Empty(a, a.leftovers())
	assert.Zero(a, a.loadBalancers())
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

// helmInstall installs the chart with that Helm executable, and waits for its webhook.
func (w *world) helmInstall(helm string, chartValues values, flags ...string) {
	args := []string{"upgrade", "--install", stack.Release, stack.Release, "--repo", w.Repository.URL, "--namespace=kube-system", "--values=-"}
	w.tool(w.json(chartValues), helm, append(args, flags...)...)
	w.awaitWebhook()
}

// helm runs a command of Helm 4 on the release.
func (w *world) helm(command ...string) string {
	w.Helper()
	return w.tool("", "helm", append(command, stack.Release, "--namespace=kube-system")...)
}

func (w *world) helm3() string {
	helm, err := toolchain.Helm3()
	require.NoError(w, err)
	return helm
}

func TestAdoptFromHelm(t *testing.T) {
	w := startWithAWS(t)
	const role = "arn:aws:iam::123456789012:role/old"
	w.helmInstall("helm", w.oldValues(), `--set=serviceAccount.annotations.eks\.amazonaws\.com/role-arn=`+role)
	a := w.withLiveObjects()
	a.keepsRecord = true

	result := w.fails(w.tryUp(a.program(nil)), `the Helm release "aws-load-balancer-controller"`, "Deployment kube-system/", "adopt: true", "migrating.md")
	assert.NotContains(t, strings.Join(result.Changes(), "\n"), "lbc-aws-load-balancer")
	w.fails(w.preview(a.program(values{"adopt": true, "releaseName": "another"})), "set releaseName and namespace to match")
	warnings := w.ok(w.preview(a.program(values{"adopt": true, "allow": []any{dropped}}))).Output
	assert.Contains(t, warnings, role)
	assert.Contains(t, warnings, "STALE")
	assert.Regexp(t, `adopts these objects:(?s:.*)Deployment kube-system/`, warnings)
	assert.Regexp(t, `deletes these objects[^\n]*\s+Secret kube-system/aws-load-balancer-tls\s`, warnings)
	a.takeOver()

	w.step("M14: the history is kept, and neither Helm can do harm with it", func(w *world) {
		assert.Contains(w, w.helm("get", "values"), "STALE")
		generations := func() string {
			return w.kubectl("get", "--namespace=kube-system", deployment, mutating, "--output=jsonpath={..generation}")
		}
		before := generations()
		w.whole(func() {
			for _, helm := range []string{w.helm3(), "helm"} {
				upgrade := w.stack.Command(w.Context(), helm, "upgrade", stack.Release, stack.Release, "--repo", w.Repository.URL,
					"--namespace=kube-system", "--reuse-values", "--kubeconfig", w.Cluster.Kubeconfig)
				output, err := upgrade.CombinedOutput()
				require.Error(w, err)
				assert.Contains(w, string(output), "invalid ownership metadata")
				w.tool("", helm, "rollback", stack.Release, "1", "--namespace=kube-system")
			}
			w.helm("uninstall")
		})
		assert.Equal(w, before, generations())
	})
	assert.Empty(t, w.ok(w.preview(a.program(values{"allow": []any{dropped}}))).Changes())
	a.destroyed()
}

// Terraform's helm_release is Helm's library, applying on the client side under the provider's name.
func TestAdoptFromTerraform(t *testing.T) {
	w := startWithAWS(t)
	helm, err := toolchain.Bin("helm")
	require.NoError(t, err)
	renamed := filepath.Join(w.Dir, "terraform-provider-helm_v3.0.2_x5")
	require.NoError(t, os.Symlink(helm, renamed))
	// With this strategy a plain rollout would stop two of the old pods at once.
	w.helmInstall(renamed, w.oldValues(), "--server-side=false", "--set=replicaCount=4,updateStrategy.rollingUpdate.maxUnavailable=2")
	a := w.withLiveObjects()
	a.keepsRecord = true

	w.fails(w.preview(a.program(values{"adopt": true})), "Adopt it with `replicaCount: 4`")
	a.takeOverWith(a.program(values{
		"adopt": true, "allow": []any{dropped}, "replicaCount": 4, "values": values{"updateStrategy": values{"rollingUpdate": values{"maxUnavailable": 2}}},
	}))
	a.destroyed()
}

func TestAdoptFromAnAutoNamedReleaseWithItsOwnServiceAccount(t *testing.T) {
	w := startWithAWS(t)
	const role = "arn:aws:iam::123456789012:role/own"
	account := values{"create": false, "name": "own"}
	withAccount := func(program func(*pulumi.Context, pulumi.ResourceOption) error) pulumi.RunFunc {
		return func(ctx *pulumi.Context) error {
			made, err := stack.Register(ctx, "kubernetes:core/v1:ServiceAccount", "own", values{"apiVersion": "v1", "kind": "ServiceAccount", "metadata": values{
				"name": "own", "namespace": "kube-system", "annotations": values{"eks.amazonaws.com/role-arn": role},
			}})
			if err != nil {
				return err
			}
			return program(ctx, pulumi.DependsOn([]pulumi.Resource{made}))
		}
	}
	component := func(more values) pulumi.RunFunc {
		return withAccount(func(ctx *pulumi.Context, after pulumi.ResourceOption) error {
			args := values{"adopt": true, "allow": []any{dropped}, "serviceAccount": account}
			maps.Copy(args, w.aws.Values())
			maps.Copy(args, more)
			return stack.Install(args, after)(ctx)
		})
	}
	w.up(withAccount(func(ctx *pulumi.Context, after pulumi.ResourceOption) error {
		old := w.oldValues()
		old["serviceAccount"] = account
		_, err := stack.Register(ctx, "kubernetes:helm.sh/v3:Release", stack.Release, values{
			"namespace": "kube-system", "chart": stack.Release, "repositoryOpts": values{"repo": w.Repository.URL}, "values": old,
		}, after)
		return err
	}))
	name := w.tool("", "helm", "list", "--namespace=kube-system", "--short")
	require.NotEqual(t, stack.Release, name)
	a := w.withLiveObjects()
	uid := w.get("serviceaccount/own", ".metadata.uid")

	w.fails(w.tryUp(component(nil)), "releaseName: \""+name+"\"")
	w.deployment = "deployment/" + name
	a.takeOverWith(component(values{"releaseName": name}))
	assert.Equal(t, "own", w.get(w.deployment, ".spec.template.spec.serviceAccountName"))
	assert.Equal(t, uid, w.get("serviceaccount/own", ".metadata.uid"))
	assert.Equal(t, role, w.get("serviceaccount/own", `.metadata.annotations.eks\.amazonaws\.com/role-arn`))
	a.destroyed()
}

func TestAdoptFromARetainedRelease(t *testing.T) {
	w := startWithAWS(t)
	w.up(func(ctx *pulumi.Context) error {
		return stack.PlainRelease(ctx, w.Repository.URL, w.oldValues(), pulumi.RetainOnDelete(true))
	})
	a := w.withLiveObjects()
	// Pulumi only forgets a retained Release, so its record stays, with nothing left in it to uninstall.
	a.keepsRecord = true
	a.takeOver()
	w.whole(func() { w.helm("uninstall") })
}

// The recipe for a Chart of another stack is code, so these run the TypeScript that the docs show.
func TestAdoptFromAChart(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		source, name string
		elsewhere    bool
	}{
		{"v3", stack.Release, false}, {"v4 with certificates", "unrelated", false}, {"v4", stack.Release, true},
	} {
		t.Run(c.source, func(t *testing.T) {
			w := startWithAWS(t)
			owner := w.world
			if c.elsewhere {
				owner = w.withNewStack()
			}
			dir := w.example("typescript")
			program, err := filepath.Abs(filepath.Join("testdata", "chart.js"))
			require.NoError(t, err)
			owner.stack.Env["DRIVER_PROGRAM"], owner.stack.Env["DRIVER_PROJECT"] = program, stack.Project
			run := func(retain bool) {
				owner.stack.Env["CHART"] = w.json(values{"source": c.source, "name": c.name, "retain": retain, "repository": w.Repository.URL, "values": w.oldValues()})
				owner.drive(dir, "up")
			}
			run(false)
			a, args := w.withLiveObjects(), values{"adopt": true, "allow": []any{dropped}}
			if c.elsewhere {
				w.unrefused(func() {
					w.refusedUnchanged(w.tryUp(a.program(args)), "this stack does not have them", "retained-chart")
					run(true)
					owner.ok(owner.destroy())
				})
				args["allow"] = []any{dropped, "retained-chart"}
			} else {
				preview := w.ok(w.preview(a.program(args)))
				assert.NotRegexp(t, `delete (Deployment|CustomResourceDefinition|\w+WebhookConfiguration)`, strings.Join(preview.Changes(), "\n"))
			}
			a.takeOverWith(a.program(args))
			a.destroyed()
		})
	}
}

func TestAdoptionKeepsTheRunningVersion(t *testing.T) {
	w := start(t)
	older := w.copyChart([3]string{"Chart.yaml", stack.ChartVersion, "3.6.0"}, [3]string{"values.yaml", "v" + stack.ChartVersion, "v3.6.0"})
	require.NoError(t, w.Repository.Publish(t.Context(), older))
	w.helmInstall("helm", stack.Required(nil), "--version=3.6.0")
	image := func() string { return w.get(deployment, "..image") }
	running := image()

	unasked := stack.Install(values{"adopt": true})
	w.fails(w.preview(unasked), `chart: { version: "3.6.0" }`)
	assert.NotContains(t, strings.Join(ofKubernetes(w.fails(w.tryUp(unasked), "is of chart 3.6.0").Changes()), "\n"), " lbc-")
	assert.Equal(t, running, image())
	w.ok(w.preview(stack.Install(values{"adopt": true, "chart": values{"version": stack.ChartVersion}})))

	w.converges(stack.Install(values{"adopt": true, "chart": values{"version": "3.6.0"}}))
	assert.Equal(t, running, image())
}
