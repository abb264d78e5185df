package e2e

import (
	"encoding/json"
	"flag"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/cluster"
	"github.com/pulumiawslbc/pulumi-awslbc/tests/stack"
)

var everyStop = flag.Bool("every-stop", false, "stop the adoption from each owner at every phase, and not only at its share of them")

const undone = "the adoption has failed and is undone"

// objects returns all that an install has in the cluster, with its field managers and Helm's records,
// and without what counts or dates its writes.
func (w *world) objects() map[string]any {
	w.Helper()
	var list unstructured.UnstructuredList
	require.NoError(w, list.UnmarshalJSON([]byte(w.kubectl("get", "--namespace=kube-system", "--output=json", "--show-managed-fields",
		"deployments,services,secrets,serviceaccounts,roles,rolebindings,poddisruptionbudgets,ingressclasses,ingressclassparams,"+
			"mutatingwebhookconfigurations,validatingwebhookconfigurations,clusterroles,clusterrolebindings,configmaps,crds"))))
	all := map[string]any{}
	for _, o := range list.Items {
		if o.GetLabels()["kubernetes.io/bootstrapping"] != "" {
			continue
		}
		managers := map[string]json.RawMessage{}
		for _, entry := range o.GetManagedFields() {
			if entry.Subresource == "" {
				managers[entry.Manager+" "+string(entry.Operation)] = entry.FieldsV1.GetRawBytes()
			}
		}
		annotations := o.GetAnnotations()
		delete(annotations, "deployment.kubernetes.io/revision")
		o.Object["metadata"] = values{"uid": o.GetUID(), "labels": o.GetLabels(), "annotations": annotations, "managers": managers}
		delete(o.Object, "status")
		all[o.GetKind()+" "+w.json(o.Object["metadata"].(values)["uid"])] = w.json(o.Object)
	}
	return all
}

// A stop is a way for an adoption to end before its commit: a failure, or a kill.
type stop struct {
	name string
	// breaks are values under which it fails, and says is part of the error.
	breaks values
	says   string
	kill   killPoint
}

var stops = []stop{
	{name: "killed as the fields are taken", kill: killPoint{methods: "PUT", path: "/clusterroles/"}},
	{name: "killed at the params", kill: killPoint{methods: "PATCH", path: "/ingressclassparams/"}},
	{name: "a set-up object is invalid", breaks: values{"serviceAnnotations": values{"not a key": "x"}}, says: "not a key"},
	{name: "killed as trust widens", kill: killPoint{methods: "PUT", path: "/validatingwebhookconfigurations/", after: "/ingressclasses/alb"}},
	{name: "M11: a pod label is invalid", breaks: values{"podLabels": values{"team": "not valid"}}, says: "not valid"},
	{name: "M1 and M11: the image cannot be pulled", breaks: values{"image": values{"repository": "example.com/missing"}}, says: "example.com/missing"},
	{name: "M14: killed as the pods begin to roll", kill: killPoint{methods: "PATCH", path: "/deployments/"}},
	{name: "killed while the old pods drain", kill: killPoint{methods: "PUT", path: "/services/", after: "/replicasets"}},
	{name: "killed as trust narrows", kill: killPoint{methods: "PATCH", path: "/validatingwebhookconfigurations/"}},
	{name: "the new pods cannot use AWS", breaks: values{"awsApiEndpoints": "Elastic Load Balancing v2=https://denied.invalid"}, says: "awsCheck"},
}

// An owner is what runs the controller before an adoption.
type owner struct {
	name string
	// install installs or upgrades, and backOut is what a user does to go back after an adoption has stopped.
	install   func(w *world, chartValues values)
	backOut   func(w *world, chartValues values)
	uninstall func(w *world)
	// share has the stops that run by default.
	share []int
}

func pulumiOwner(name string, register func(*pulumi.Context, string, values, ...pulumi.ResourceOption) error, share ...int) owner {
	install := func(w *world, chartValues values) {
		w.up(func(ctx *pulumi.Context) error { return register(ctx, w.Repository.URL, chartValues) })
	}
	return owner{name: name, install: install, backOut: install, uninstall: func(w *world) { w.ok(w.destroy()) }, share: share}
}

func TestAnAdoptionIsBackedOutWhereverItStops(t *testing.T) {
	t.Parallel()
	for _, o := range []owner{
		{
			name:      "the Helm CLI",
			install:   func(w *world, chartValues values) { w.helmInstall("helm", stack.Required(chartValues)) },
			backOut:   func(w *world, _ values) { w.ok(w.destroy()) },
			uninstall: func(w *world) { w.helm("uninstall") },
			share:     []int{0, 4, 6, 9},
		},
		pulumiOwner("a Release", stack.PlainRelease, 1, 5, 7),
		pulumiOwner("a Chart", stack.PlainChart, 2, 3, 8),
	} {
		t.Run(o.name, func(t *testing.T) {
			w := startWithAWS(t)
			w.stack.Env["KUBECONFIG"] = w.Cluster.Proxy().Kubeconfig
			cidrs := func(cidr string) values { return values{"spec": values{"inboundCIDRs": []any{cidr}}} }
			old := w.aws.Values()
			maps.Copy(old, values{"keepTLSSecret": true, "ingressClassParams": cidrs("10.0.0.0/8"), "env": values{"OLD": "yes"}})
			o.install(w.world, old)
			w.awaitWebhook()
			w.apply(cluster.Ingress("app", "alb"))
			w.awaitLoadBalancers(1)
			before, arns := w.objects(), w.loadBalancerARNs()

			// The adoption edits, drops and adds, in each phase.
			adopt := func(more values) pulumi.RunFunc {
				given := w.aws.Values()
				maps.Copy(given, values{
					"ingressClassParams": cidrs("10.1.0.0/16"), "podDisruptionBudget": values{"maxUnavailable": 1},
					"serviceAccount": values{"annotations": values{"team": "net"}}, "webhookConfig": values{"disableIngressValidation": true},
				})
				maps.Copy(given, more)
				return stack.Install(values{"adopt": true, "allow": []any{dropped}, "vpcId": w.aws.VPCID, "values": given, "readyTimeoutSeconds": 45})
			}
			if o.name != "a Chart" {
				w.says(w.preview(adopt(nil)), "then uninstalls nothing")
			}
			for i, s := range stops {
				if !*everyStop && !slices.Contains(o.share, i) {
					continue
				}
				w.step(s.name, func(inner *world) {
					inner.unrefused(func() {
						if s.breaks != nil {
							inner.fails(inner.tryUp(adopt(s.breaks)), s.says, undone)
						} else {
							inner.killAt(adopt(nil), s.kill)
							assert.Empty(inner, inner.get(deployment, ".spec.paused"))
						}
						o.backOut(inner, old)
					})
					inner.hasObjects(before)
					assert.Equal(inner, arns, w.loadBalancerARNs())
				})
			}

			w.step("M2: a refusal changes nothing, also under --continue-on-error", func(inner *world) {
				careless := stack.Install(values{"adopt": true, "vpcId": w.aws.VPCID, "values": w.aws.Values()})
				inner.fails(inner.tryUp(careless, "--continue-on-error"), "inboundCIDRs")
				inner.hasObjects(before)
			})
			w.step("nor does a run that leaves out the last gate, or all of the component", func(w *world) {
				w.up(adopt(nil), "--target", "**::unrelated")
				w.unrefused(func() {
					w.fails(w.tryUp(adopt(nil), "--target", "**::lbc", "--target", "**::lbc-preflight"), "no --target or --exclude")
				})
			})
			w.step("M3: the old owner can upgrade and uninstall", func(w *world) {
				old["logLevel"] = "debug"
				o.install(w, old)
				assert.Contains(w, w.get(deployment, "..args"), "--log-level=debug")
				o.backOut(w, old)
				assert.Contains(w, w.get(deployment, "..args"), "--log-level=debug")
				w.forceDelete("ingress/app")
				w.kubectl("patch", "--namespace=kube-system", deployment, "--patch", `{"spec":{"replicas":0}}`)
				o.uninstall(w)
				assert.Empty(w, w.kubectl("get", "--all-namespaces", "--output=name", "deployments,ingressclasses,mutatingwebhookconfigurations"))
			})
		})
	}
}

// hasObjects asserts that the cluster has just these objects, each as it was.
func (w *world) hasObjects(before map[string]any) {
	w.Helper()
	now := w.objects()
	require.ElementsMatch(w, slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(now)))
	for key, o := range before {
		assert.JSONEq(w, o.(string), now[key].(string))
	}
}

func TestAFailedAdoptionIsTriedAgain(t *testing.T) {
	w := start(t)
	w.up(func(ctx *pulumi.Context) error { return stack.PlainChart(ctx, w.Repository.URL, nil) })
	w.awaitWebhook()
	adopt := func(more values) pulumi.RunFunc {
		more["podDisruptionBudget"] = values{"maxUnavailable": 1}
		return stack.Install(values{"adopt": true, "values": more})
	}

	w.step("a Chart that makes new certificates at each up can go on after it", func(w *world) {
		w.unrefused(func() { w.fails(w.tryUp(adopt(values{"dnsPolicy": "Sometimes"})), "Sometimes", undone) })
		ca := w.trusted()
		w.up(func(ctx *pulumi.Context) error { return stack.PlainChart(ctx, w.Repository.URL, nil) })
		assert.NotEqual(w, ca, w.trusted())
		w.awaitWebhook()
	})
	w.step("each attempt writes every object again, and makes those that were deleted", func(w *world) {
		w.unrefused(func() { w.fails(w.tryUp(adopt(values{"dnsPolicy": "Sometimes"})), "Sometimes", undone) })
		w.converges(adopt(values{}))
		w.trustsOnlyTheCurrentCA()
		assert.Equal(w, "1", w.get("poddisruptionbudget/"+stack.Release, ".spec.maxUnavailable"))
		w.ok(w.destroy())
		assert.Empty(w, w.leftovers())
	})
}

func TestBackingOutOfPodIdentityRestoresTheOldRole(t *testing.T) {
	w, lastKey := startNotingCallers(t)
	w.installStandInAWS()
	identity, associationExists := w.startPodIdentity(), w.logAssociations()
	const role = "arn:aws:iam::123456789012:role/old"
	w.helmInstall("helm", stack.Required(values{"replicaCount": 1, "serviceAccount": values{"annotations": values{"eks.amazonaws.com/role-arn": role}}}))
	program := stack.Install(values{"adopt": true, "replicaCount": 1, "iam": values{"podIdentity": values{}}, "readyTimeoutSeconds": 30})

	w.step("M6: with no agent it is refused first", func(w *world) {
		w.fails(w.preview(program), "eks-pod-identity-agent")
		w.refusedUnchanged(w.tryUp(program), "eks-pod-identity-agent")
	})
	w.addPodIdentityAgent()
	w.step("M7: so it is beside an association", func(w *world) {
		identity.Associated.Store(true)
		w.refusedUnchanged(w.tryUp(program), "already has a Pod Identity association", "Leave iam out")
		assert.False(w, associationExists())
		identity.Associated.Store(false)
	})
	go follow(t.Context(), identity, associationExists)
	w.step("one whose role does not work is undone, and its pods get the old role back", func(w *world) {
		identity.NoAgent.Store(true)
		w.unrefused(func() {
			w.fails(w.tryUp(program), undone)
			w.ok(w.destroy())
		})
		assert.False(w, associationExists())
		assert.NotContains(w, w.get("pods", "..env[*].name"), "AWS_CONTAINER_CREDENTIALS_FULL_URI")
		w.apply(cluster.Ingress("app", "alb"))
		w.eventually("a call by the old role", func() bool { return lastKey() == cluster.IRSAKey(role) })
	})
}

// addPodIdentityAgent adds the add-on's DaemonSet. It fits no node, since the stand-in agent is no pod.
func (w *world) addPodIdentityAgent() {
	labels := values{"app.kubernetes.io/name": "eks-pod-identity-agent"}
	w.apply(values{
		"apiVersion": "apps/v1", "kind": "DaemonSet", "metadata": values{"name": "eks-pod-identity-agent", "namespace": "kube-system"},
		"spec": values{"selector": values{"matchLabels": labels}, "template": values{
			"metadata": values{"labels": labels},
			"spec":     values{"nodeSelector": values{"none": "none"}, "containers": []any{values{"name": "agent", "image": "agent"}}},
		}},
	})
}

func TestNoWriteIsRetriedOnceAnAdoptionIsBeingUndone(t *testing.T) {
	w := start(t)
	w.helmInstall("helm", stack.Required(values{"replicaCount": 1}))
	before, proxy := w.objects(), w.Cluster.Proxy()
	w.stack.Env["KUBECONFIG"] = proxy.Kubeconfig
	writes := func(r *http.Request, path string) bool {
		return r.Method == http.MethodPatch && strings.Contains(r.URL.Path, path) && !isManagerFix(r)
	}

	// The service account's sixth failure is followed by a pause of at least four seconds. The
	// Service, which is invalid, fails at the start of that pause.
	const failuresBeforeLongPause = 6
	failures, pausing := 0, make(chan struct{})
	proxy.SetRule(func(r *http.Request) cluster.Fault {
		if !writes(r, "/serviceaccounts/") || failures == failuresBeforeLongPause {
			return cluster.Pass
		}
		if failures++; failures == failuresBeforeLongPause {
			close(pausing)
		}
		return cluster.Status503
	})
	proxy.Hold(func(r *http.Request) {
		if writes(r, "/services/") {
			select {
			case <-pausing:
			case <-w.Context().Done():
			}
		}
	})
	invalid := values{"replicaCount": 1, "serviceAnnotations": values{"not a key": "x"}}
	w.fails(w.tryUp(stack.Install(values{"adopt": true, "values": invalid})), "not a key", undone)
	// The new certificate and the record stay for the next attempt, so only the old owner's objects count.
	now := w.objects()
	for key, o := range before {
		assert.JSONEq(t, o.(string), now[key].(string))
	}
}
