package e2e

import (
	"encoding/json"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api/latest"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/stack"
)

// named returns a program that has only the component, under that name.
func named(name string, args values, opts ...pulumi.ResourceOption) pulumi.RunFunc {
	return func(ctx *pulumi.Context) error {
		_, err := stack.Controller(ctx, name, args, opts...)
		return err
	}
}

// uids identifies the objects that admission stands on.
func (w *world) uids() string {
	return w.kubectl("get", "--namespace=kube-system", "--output=jsonpath={.items[*].metadata.uid}",
		"deployments,services,serviceaccounts,roles,ingressclasses,mutatingwebhookconfigurations,validatingwebhookconfigurations")
}

// whole asserts that run refuses no request, keeps every object and the certificate, and leaves nothing to do.
func (w *world) whole(run func()) {
	w.Helper()
	uids, certificate := w.uids(), w.servingCertificate()
	w.unrefused(run)
	assert.Equal(w, uids, w.uids())
	assert.Equal(w, certificate, w.servingCertificate())
	w.admits()
	w.settled()
}

func (w *world) urnOf(kind string) string { return string(w.state().OfKind(kind)[0].URN) }

func TestARenamedComponentKeepsItsInstall(t *testing.T) {
	w := start(t)
	w.up(stack.Install(nil))
	// A teardown would stop at this.
	w.apply(heldIngress("live", "alb"))
	onlyGates := func(w *world, result stack.Result) { assert.Empty(w, ofKubernetes(result.Changes())) }

	w.step("G1: with no alias", func(w *world) {
		onlyGates(w, w.ok(w.preview(named("edge", nil))))
		w.whole(func() { onlyGates(w, w.up(named("edge", nil))) })
	})
	w.step("G1: with adopt", func(w *world) {
		w.whole(func() { onlyGates(w, w.up(named("front", values{"adopt": true}))) })
	})
	w.step("with an alias", func(w *world) {
		w.whole(func() { w.up(named("lbc", nil, pulumi.Aliases([]pulumi.Alias{{Name: pulumi.String("front")}}))) })
	})
	w.step("under another parent", func(w *world) {
		w.whole(func() {
			w.up(func(ctx *pulumi.Context) error {
				var parent struct{ pulumi.ResourceState }
				if err := ctx.RegisterComponentResource("platform:index:Addons", "addons", &parent); err != nil {
					return err
				}
				return named("lbc", nil, pulumi.Parent(&parent))(ctx)
			})
		})
	})
	w.step("and back, after a rename that failed half-way", func(w *world) {
		w.whole(func() {
			w.fails(w.tryUp(named("edge", values{"values": values{"dnsPolicy": "Sometimes"}})), "Sometimes")
			w.up(stack.Install(nil))
		})
	})
}

func TestReplacingAChildKeepsTheInstall(t *testing.T) {
	w := start(t)
	program := stack.Install(nil)
	w.up(program)
	w.apply(heldIngress("live", "alb"))
	vital := []string{"MutatingWebhookConfiguration", "ServiceAccount", "Deployment", "Service", "IngressClass"}

	for _, kind := range vital[:3] {
		w.step("G2: the "+kind+" is refused", func(w *world) {
			w.whole(func() { w.fails(w.tryUp(program, "--replace", w.urnOf(kind)), "leave out --replace") })
		})
	}
	w.step("G2: the Secret and the later gates pass", func(w *world) {
		w.whole(func() {
			w.up(program, "--replace", w.urnOf("Secret"), "--replace", w.urnOf("Trust"), "--replace", w.urnOf("Rollout"), "--replace", w.urnOf("Admission"))
		})
	})
	w.step("a taint is refused until it is removed", func(w *world) {
		for _, kind := range []string{"Deployment", "Preflight"} {
			w.whole(func() {
				w.ok(w.stack.Run(w.Context(), "state", "taint", "--yes", w.urnOf(kind)))
				w.fails(w.tryUp(program), "pulumi state untaint")
				w.ok(w.stack.Run(w.Context(), "state", "untaint", "--yes", w.urnOf(kind)))
				w.up(program)
			})
		}
	})
	w.step("a provider that creates over live objects deletes none", func(w *world) {
		var flags []string
		for _, kind := range vital {
			flags = append(flags, "--replace", w.urnOf(kind))
		}
		w.whole(func() { w.withEnv("PULUMI_K8S_UPSERT_EXISTING_OBJECTS", "true", func() { w.up(program, flags...) }) })
	})
	w.step("a destroy of a part is undone by the next up", func(w *world) {
		w.withEnv("AWSLBC_TEARDOWN", "orphan", func() {
			w.ok(w.stack.Destroy(w.Context(), "--target", w.urnOf("MutatingWebhookConfiguration"), "--target-dependents"))
		})
		w.whole(func() { w.up(program) })
	})
	w.step("the preview of a destroy says what goes", func(w *world) {
		output := w.ok(w.stack.Run(w.Context(), "destroy", "--preview-only", "--diff")).Output
		assert.Contains(w, output, "lbc-deletes-its-retained-objects-except-crds")
		assert.Regexp(w, `deletesAtTeardown[^}]*"Deployment kube-system/aws-load-balancer-controller"`, output)
	})
}

func through(provider string, config values) pulumi.RunFunc {
	return func(ctx *pulumi.Context) error {
		p, err := stack.Kubernetes(ctx, provider, config)
		if err != nil {
			return err
		}
		return stack.Install(nil, pulumi.Providers(p))(ctx)
	}
}

// kubeconfigObject returns a kubeconfig as pulumi-eks gives it.
func (w *world) kubeconfigObject(file string) (object values) {
	config, err := clientcmd.LoadFromFile(file)
	require.NoError(w, err)
	versioned, err := latest.Scheme.ConvertToVersion(config, latest.ExternalVersion)
	require.NoError(w, err)
	require.NoError(w, json.Unmarshal([]byte(w.json(versioned)), &object))
	return object
}

func TestChangingTheProvider(t *testing.T) {
	w := start(t)
	w.up(stack.Install(nil))
	w.apply(heldIngress("live", "alb"))
	direct, proxied := values{"kubeconfig": w.read(w.Cluster.Kubeconfig)}, values{"kubeconfig": w.read(w.Cluster.Proxy().Kubeconfig)}

	w.step("G4, G5: to an explicit one, with the kubeconfig as an object", func(w *world) {
		w.whole(func() { w.up(through("k8s", values{"kubeconfig": w.kubeconfigObject(w.Cluster.Kubeconfig)})) })
	})
	w.stack.Env["KUBECONFIG"] = "/no/ambient/cluster"
	w.step("G5: to one of another name, with a path", func(w *world) {
		w.whole(func() { w.up(through("renamed", values{"kubeconfig": w.Cluster.Kubeconfig})) })
	})
	w.step("G5: to another endpoint of the same cluster, and back, and again", func(w *world) {
		for _, config := range []values{proxied, direct, proxied} {
			w.whole(func() { w.up(through("renamed", config)) })
		}
	})
	w.step("skipUpdateUnreachable passes over an outage", func(w *world) {
		w.Cluster.Proxy().Down(true)
		defer w.Cluster.Proxy().Down(false)
		w.withEnv("PULUMI_K8S_SKIP_UPDATE_UNREACHABLE", "true", func() {
			assert.Contains(w, w.up(through("renamed", proxied)).Output, "skipUpdateUnreachable is set")
		})
	})

	other := startWith(t, "")
	moved := through("renamed", values{"kubeconfig": w.read(other.Cluster.Kubeconfig)})
	w.step("G6: to another cluster, the policy stops at the old one's Ingress", func(w *world) {
		w.unrefused(func() {
			w.fails(w.tryUp(moved), "Ingress default/live", w.Cluster.Proxy().URL, "AWSLBC_TEARDOWN=orphan")
		})
		other.admits()
	})
	w.step("G6: and then removes the old install alone", func(w *world) {
		w.unrefused(func() { w.withEnv("AWSLBC_TEARDOWN", "orphan", func() { other.unrefused(func() { w.up(moved) }) }) })
		assert.Empty(w, w.leftovers())
		other.admits()
		w.settled()
	})
}

func TestEnvVarMappings(t *testing.T) {
	w := start(t)
	w.stack.Env["KUBECONFIG"], w.stack.Env["EDGE_KUBECONFIG"] = "/no/ambient/cluster", w.Cluster.Kubeconfig
	mapped := func(packages ...string) pulumi.RunFunc {
		return func(ctx *pulumi.Context) error {
			var providers []pulumi.ProviderResource
			for _, name := range packages {
				var p stack.Provider
				err := ctx.RegisterResource("pulumi:providers:"+name, name, nil, &p, pulumi.EnvVarMappings(map[string]string{"EDGE_KUBECONFIG": "KUBECONFIG"}))
				if err != nil {
					return err
				}
				providers = append(providers, &p)
			}
			return stack.Install(nil, pulumi.Providers(providers...))(ctx)
		}
	}
	w.fails(w.tryUp(mapped("kubernetes")), "pass an awslbc.Provider with the same ones")
	w.converges(mapped("kubernetes", "awslbc"))
	w.ok(w.destroy())
	assert.Empty(t, w.leftovers())
}

func TestTwoInstallsShareNothing(t *testing.T) {
	w := start(t)
	second := func(chartValues values) values {
		chartValues["fullnameOverride"], chartValues["ingressClass"] = "second", "second"
		return values{"releaseName": "second", "values": chartValues}
	}
	both := func(args values) pulumi.RunFunc {
		return func(ctx *pulumi.Context) error {
			if err := stack.Install(nil)(ctx); err != nil {
				return err
			}
			return named("second", args)(ctx)
		}
	}
	shared := []string{"belong to the awslbc component", "Service kube-system/aws-load-balancer-webhook-service", "nameOverride"}

	w.step("two new components that share objects are refused at preview", func(w *world) {
		w.unhindered(func() { w.fails(w.preview(both(second(values{}))), shared...) })
	})
	w.converges(stack.Install(nil))
	w.step("so is one that is added", func(w *world) {
		w.whole(func() {
			w.fails(w.tryUp(both(second(values{}))), shared...)
			w.up(stack.Install(nil))
		})
	})

	rival := w.withNewStack()
	var advice []string
	w.step("a second stack is refused, with adopt too, and its destroy takes nothing", func(w *world) {
		w.whole(func() {
			rival.fails(rival.tryUp(stack.Install(nil)), `component "lbc" of stack test/dev`)
			advice = kubectlAdvice(rival.fails(rival.tryUp(stack.Install(values{"adopt": true})), `component "lbc" of stack test/dev`))
			rival.ok(rival.destroy())
		})
	})
	w.step("once the install is released to it, the first stack's destroy takes nothing", func(w *world) {
		w.kubectl(advice...)
		w.unrefused(func() { rival.up(stack.Install(values{"adopt": true})) })
		rival.whole(func() { w.ok(w.destroy()) })
		rival.ok(rival.destroy())
		assert.Empty(w, w.leftovers())
	})
}

func TestAdoptingAfterARefusal(t *testing.T) {
	w := start(t)
	// The preflight gate is in state from here on, and adopt is all that changes for it.
	w.up(stack.Install(nil), "--target", "**::lbc", "--target", "**::lbc-preflight")
	w.helmInstall("helm", stack.Required(values{"clusterName": "older"}))

	w.step("G10: adopt, switched on later, runs every check", func(w *world) {
		w.unrefused(func() {
			assert.Empty(w, ofKubernetes(w.fails(w.tryUp(stack.Install(nil)), "Helm release", "adopt: true").Changes()))
			w.fails(w.tryUp(stack.Install(values{"adopt": true})), `the running controller uses "older"`)
		})
		w.converges(stack.Install(values{"adopt": true, "clusterName": "older"}))
	})
}

func TestAMoveLeavesTheRoleToAControllerThatStillNeedsIt(t *testing.T) {
	w := start(t)
	w.installStandInAWS()
	other := startWith(t, "")
	in := func(target *world, issuer string) pulumi.RunFunc {
		return func(ctx *pulumi.Context) error {
			p, err := stack.Kubernetes(ctx, "k8s", values{"kubeconfig": w.read(target.Cluster.Kubeconfig)})
			if err != nil {
				return err
			}
			args := lone("delete", values{"iam": values{"irsa": values{"oidcProviderArn": issuer}}, "awsCheck": "off"})
			return stack.Install(args, pulumi.Providers(p))(ctx)
		}
	}
	trust := func() (policies []any) {
		for _, role := range w.state().OfKind("Role") {
			if policy := role.Inputs["assumeRolePolicy"]; policy != nil {
				policies = append(policies, policy)
			}
		}
		return policies
	}
	w.up(in(w, oidc))
	w.apply(heldIngress("live", "alb"))
	before, moved := trust(), in(other, oidc+"C3")
	require.NotNil(t, before)

	w.fails(w.preview(moved), "Ingress default/live", "Delete them first")
	w.fails(w.tryUp(moved), "Ingress default/live", "Delete them first")
	assert.Equal(t, before, trust())
	w.withEnv("AWSLBC_TEARDOWN", "orphan", func() { w.ok(w.preview(moved)) })

	w.forceDelete("ingress/live")
	w.up(moved)
	assert.NotEqual(t, before, trust())
	assert.Empty(t, w.leftovers())
	other.admits()
}
