package e2e

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/cluster"
	"github.com/pulumiawslbc/pulumi-awslbc/tests/stack"
)

func withValues(chartValues values) pulumi.RunFunc {
	return stack.Install(values{"values": chartValues})
}

// crd defines a namespaced kind that takes any fields.
func crd(group, kind string) values {
	plural := strings.ToLower(kind) + "s"
	return values{"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": values{"name": plural + "." + group},
		"spec": values{"group": group, "scope": "Namespaced", "names": values{"kind": kind, "plural": plural}, "versions": []any{values{
			"name": "v1", "served": true, "storage": true,
			"schema": values{"openAPIV3Schema": values{"type": "object", "x-kubernetes-preserve-unknown-fields": true}},
		}}}}
}

func TestAClusterThatCannotTakeTheInstall(t *testing.T) {
	w := start(t)
	monitored := values{"values": values{"serviceMonitor": values{"enabled": true}}}
	withOperator := func(ctx *pulumi.Context) error {
		made, err := stack.Register(ctx, "kubernetes:apiextensions.k8s.io/v1:CustomResourceDefinition", "monitors", crd("monitoring.coreos.com", "ServiceMonitor"))
		if err != nil {
			return err
		}
		return stack.Install(monitored, pulumi.DependsOn([]pulumi.Resource{made}))(ctx)
	}

	w.step("G11: the API server cannot reach the pods", func(w *world) {
		w.Cluster.BlockPort(9443)
		w.unhindered(func() {
			w.fails(w.tryUp(stack.Install(values{"readyTimeoutSeconds": 20})), "no webhook was registered", "security group")
		})
		assert.Empty(w, w.kubectl("get", "mutatingwebhookconfigurations,validatingwebhookconfigurations", "--output=name"))
		w.Cluster.BlockPort(0)
		w.converges(stack.Install(nil))
		w.ok(w.destroy())
	})
	w.step("G13: the IngressClass is EKS Auto Mode's", func(w *world) {
		const autoMode = "eks.amazonaws.com/alb"
		w.apply(values{"apiVersion": "networking.k8s.io/v1", "kind": "IngressClass", "metadata": values{"name": "alb"},
			"spec": values{"controller": autoMode}})
		w.unhindered(func() {
			for _, adopt := range []bool{false, true} {
				_, diagnostics, _ := strings.Cut(w.fails(w.tryUp(stack.Install(values{"adopt": adopt}))).Output, "Diagnostics:")
				assert.Contains(w, diagnostics, "pick another ingressClass")
				assert.NotContains(w, diagnostics, "adopt")
			}
		})
		w.converges(stack.Install(values{"ingressClass": "self-managed"}))
		w.ok(w.destroy())
		assert.Equal(w, autoMode, w.get("ingressclass/alb", ".spec.controller"))
		w.kubectl("delete", "ingressclass/alb")
	})
	w.step("G19: there is no Prometheus operator, until the same up makes its CRD first", func(w *world) {
		w.unhindered(func() {
			result := w.fails(w.tryUp(stack.Install(monitored)), "serviceMonitor.enabled", "ServiceMonitor", "dependsOn")
			assert.NotContains(w, result.Output, "retrying in")
			assert.NotContains(w, strings.Join(result.Changes(), "\n"), "lbc-aws-load-balancer")
		})
		w.ok(w.preview(withOperator))
		w.converges(withOperator)
		w.get("servicemonitor/"+stack.Release, ".kind")
	})
	w.step("O11: the ServiceMonitor's namespace is not there", func(w *world) {
		misplaced := stack.Install(values{"serviceMonitor": values{"enabled": true, "namespace": "monitoring"}})
		result := w.fails(w.tryUp(misplaced), "serviceMonitor.namespace", "has no such namespace")
		assert.NotContains(w, result.Output, "retrying in")
		w.converges(withOperator)
	})
	w.step("G16: teardown finds finalizers at whichever version is served", func(w *world) {
		const definition = "crd/targetgroupconfigurations.gateway.k8s.aws"
		serve := func(versions ...string) {
			for i, version := range strings.Fields(w.get(definition, ".spec.versions[*].name")) {
				w.kubectl("patch", definition, "--type=json", "--patch", w.json([]any{values{
					"op": "replace", "path": "/spec/versions/" + w.json(i) + "/served", "value": len(versions) > 0 && versions[0] == version,
				}}))
			}
		}
		w.apply(values{"apiVersion": "gateway.k8s.aws/v1", "kind": "TargetGroupConfiguration",
			"metadata": values{"name": "held", "finalizers": []any{"gateway.k8s.aws/targetgroupconfigurations"}}, "spec": values{"targetReference": values{"name": "app"}}})
		serve()
		w.unrefused(func() { w.fails(w.destroy(), "is served at no version") })
		serve("v1beta1")
		w.ok(w.destroy())
		assert.Empty(w, w.kubectl("get", "targetgroupconfigurations.v1beta1.gateway.k8s.aws/held", "--output=jsonpath={.metadata.finalizers}"))
		serve("v1")
		w.converges(withOperator)
		w.apply(heldIngress("held", "alb"))
	})
	w.step("one failed ping under deleteUnreachable is not a cluster that is gone", func(w *world) {
		w.stack.Env["KUBECONFIG"] = w.Cluster.Proxy().Kubeconfig
		w.faultFirst(2)
		w.withEnv("PULUMI_K8S_DELETE_UNREACHABLE", "true", func() { w.fails(w.destroy(), "Ingress default/held") })
		assert.Equal(w, 2, w.Cluster.Proxy().Faults())
	})
}

// faultFirst resets the plugin's next requests.
func (w *world) faultFirst(n int) {
	w.Cluster.Proxy().SetRule(func(r *http.Request) cluster.Fault {
		if r.UserAgent() != "awslbc" || n == 0 {
			return cluster.Pass
		}
		n--
		return cluster.ResetBefore
	})
}

func TestUpdatesAndRepairs(t *testing.T) {
	w := start(t)
	w.up(withValues(values{"podDisruptionBudget": values{"maxUnavailable": 1}}))
	changed := values{"webhookBindPort": 9444, "podDisruptionBudget": values{"minAvailable": 1}}

	w.step("G8: the first update changes fields that the provider's create owned", func(w *world) {
		w.ok(w.preview(withValues(changed)))
		w.converges(withValues(changed))
		assert.Equal(w, `9444 8080`, w.get(deployment, "..containerPort"))
	})
	w.step("an object that the values no longer give is announced and deleted", func(w *world) {
		delete(changed, "podDisruptionBudget")
		assert.Regexp(w, "awslbc deletes these objects.*\n *PodDisruptionBudget kube-system/", w.ok(w.preview(withValues(changed))).Output)
		w.whole(func() { w.up(withValues(changed)) })
		assert.Empty(w, w.kubectl("get", "poddisruptionbudgets", "--all-namespaces", "--output=name"))
	})
	w.step("G9: scaled to 0 by hand", func(w *world) {
		// The edit itself makes the cluster refuse requests, so the probe starts when up returns.
		w.kubectl("scale", "--namespace=kube-system", deployment, "--replicas=0")
		assert.Regexp(w, "scaled to 0.*pulumi up --refresh", w.up(withValues(changed)).Output)
		w.up(withValues(changed), "--refresh")
		w.admits()
		w.kubectl("scale", "--namespace=kube-system", deployment, "--replicas=0")
		w.up(withValues(changed), "--refresh")
		w.admits()
		w.settled()
	})
	w.step("a service account that is made again gets new pods", func(w *world) {
		pods := w.get("pods", ".items[*].metadata.labels.pod-template-hash")
		w.kubectl("delete", "--namespace=kube-system", "serviceaccount/"+stack.Release)
		w.up(withValues(changed), "--refresh")
		assert.NotEqual(w, pods, w.get("pods", ".items[*].metadata.labels.pod-template-hash"))
		w.admits()
		w.settled()
	})
	w.step("G15: one API server of two still has the old caBundle", func(w *world) {
		w.stack.Env["KUBECONFIG"] = w.Cluster.Proxy().Kubeconfig
		// Connections go to each server in turn, and the second catches up once it has been asked five times.
		stale, lag := map[string]bool{}, 5
		w.Cluster.Proxy().SetRule(func(r *http.Request) cluster.Fault {
			if !strings.HasSuffix(r.URL.Path, "/ingressclassparams") || r.Method != http.MethodPost {
				return cluster.Pass
			}
			if _, seen := stale[r.RemoteAddr]; !seen {
				stale[r.RemoteAddr] = len(stale)%2 == 1
			}
			if stale[r.RemoteAddr] && lag > 0 {
				lag--
				return cluster.StaleBundle
			}
			return cluster.Pass
		})
		w.converges(stack.Install(values{"values": changed, "certificates": values{"caGeneration": 2}}))
		assert.Equal(w, 5, w.Cluster.Proxy().Faults())
	})
}

func TestPodsThatAreSlowToCome(t *testing.T) {
	t.Parallel()
	var refusals atomic.Int64
	ec2 := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if r.FormValue("Action") != "DescribeVpcs" || refusals.Add(-1) >= 0 {
			out.WriteHeader(http.StatusForbidden)
			_, _ = io.WriteString(out, "<Response><Errors><Error><Code>AuthFailure</Code></Error></Errors></Response>")
			return
		}
		_, _ = io.WriteString(out, "<DescribeVpcsResponse><vpcSet><item><vpcId>vpc-1</vpcId></item></vpcSet></DescribeVpcsResponse>")
	}))
	defer ec2.Close()
	w := startWith(t, ec2.URL)
	byTags := stack.Install(values{"vpcId": nil, "values": values{"replicaCount": 1, "vpcTags": values{"Name": "main"}}})

	w.step("G14: with vpcTags a crash is not blamed on vpcId", func(w *world) {
		refusals.Store(1000)
		w.unhindered(func() {
			assert.NotContains(w, w.fails(w.tryUp(byTags), "CrashLoopBackOff", "values.vpcTags").Output, "vpcId")
			w.ok(w.destroy())
		})
	})
	w.step("G14: pods that crash while credentials arrive are waited for", func(w *world) {
		refusals.Store(3)
		w.converges(byTags)
		assert.Equal(w, "3", w.get("pods", "..restartCount"))
	})
	w.step("G12: on the host's network, with as many replicas as nodes", func(w *world) {
		onHosts := values{"hostNetwork": true, "replicaCount": cluster.Nodes}
		w.converges(withValues(onHosts))
		onHosts["logLevel"] = "debug"
		w.unrefused(func() {
			w.fails(w.tryUp(stack.Install(values{"values": onHosts, "readyTimeoutSeconds": 5})), "free ports", "maxSurge: 0, maxUnavailable: 1")
			onHosts["updateStrategy"] = values{"rollingUpdate": values{"maxSurge": 0, "maxUnavailable": 1}}
			w.up(withValues(onHosts))
		})
		w.settled()
	})
}

// awaitWebhook waits for a controller that something else has installed.
func (w *world) awaitWebhook() {
	w.kubectl("rollout", "status", "--namespace=kube-system", "deployment", "--timeout="+(2*time.Minute).String())
	w.eventually("the webhook", func() bool { return w.Cluster.Probe(w.Context()).Stop().Mutated > 0 })
}
