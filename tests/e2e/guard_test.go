package e2e

import (
	"context"
	"maps"
	"strconv"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/stack"
	"github.com/pulumiawslbc/pulumi-awslbc/tests/toolchain"
)

const (
	theALB       = "Ingress default/app ("
	publicScheme = "--default-load-balancer-scheme=internet-facing"
)

// withFlag returns a transform that gives the controller one more flag.
func withFlag(flag string) pulumi.ResourceTransform {
	return func(_ context.Context, args *pulumi.ResourceTransformArgs) *pulumi.ResourceTransformResult {
		if args.Type != "kubernetes:apps/v1:Deployment" {
			return nil
		}
		pod := args.Props["spec"].(pulumi.Map)["template"].(pulumi.Map)["spec"].(pulumi.Map)
		container := pod["containers"].(pulumi.Array)[0].(pulumi.Map)
		container["args"] = append(container["args"].(pulumi.Array), pulumi.String(flag))
		return &pulumi.ResourceTransformResult{Props: args.Props, Opts: args.Opts}
	}
}

// transformed is the estate's program with a transform.
func (e *estate) transformed(transform pulumi.ResourceTransform, allow ...any) pulumi.RunFunc {
	return func(ctx *pulumi.Context) error {
		if err := ctx.RegisterResourceTransform(transform); err != nil {
			return err
		}
		return e.program(allow...)(ctx)
	}
}

// keepsThePods asserts that run does not write the Deployment.
func (w *world) keepsThePods(run func()) {
	w.Helper()
	generation := w.get(deployment, ".metadata.generation")
	run()
	assert.Equal(w, generation, w.get(deployment, ".metadata.generation"))
}

func TestNoFlagGetsPastTheGuard(t *testing.T) {
	e := startWithAnALB(t)
	before, pods := e.snapshot(), e.urnOf("Deployment")
	public := values{"defaultLoadBalancerScheme": "internet-facing"}

	e.step("a change is refused whichever steps the run has", func() {
		e.values = public
		e.keepsThePods(func() {
			e.fails(e.preview(e.program(), "--target", pods), theALB, consent)
			e.fails(e.tryUp(e.program(), "--target", pods), theALB, consent)
			e.fails(e.tryUp(e.program(), "--exclude", e.urnOf("Preflight"), "--continue-on-error"), theALB, consent)
		})
	})
	e.step("so are the params alone, and a prune alone", func() {
		e.values = values{"ingressClassParams": values{"spec": values{"scheme": "internet-facing"}}}
		e.fails(e.tryUp(e.program(), "--target", e.urnOf("IngressClassParams"), "--target", e.urnOf("IngressClass")), theALB, fateReplaced)
		e.values = values{"createIngressClassResource": false}
		e.fails(e.tryUp(e.program(), "--target", e.urnOf("Admission")), theALB, fateUnmanaged)
		assert.Empty(e, e.get("ingressclass/alb", ".spec.parameters"))
	})
	e.step("a run that leaves the change out is not stopped by it", func() {
		e.values = public
		e.keepsThePods(func() { assert.NotContains(e, e.up(e.program(), "--target", e.urnOf("Service")).Output, theALB) })
	})
	e.step("an entry of allow that is spent accepts nothing under --target either", func() {
		e.values = values{}
		e.up(e.program(consent))
		e.values = public
		e.keepsThePods(func() { e.fails(e.tryUp(e.program(consent), "--target", pods), theALB, "came with an earlier `up`") })
		e.values = values{}
		e.up(e.program())
		e.comesTrue(before, fates{})
	})
	e.step("a new one accepts its change, and no other", func() {
		e.values = public
		want := fates{"Ingress default/app": fateReplaced}
		e.lists(e.up(e.program(consent), "--target", pods).Output, before, want)
		e.awaitRollout()
		e.comesTrue(before, want)
		e.awaitAddress()
		e.values = values{}
		e.fails(e.preview(e.program(consent), "--target", pods), theALB, "came with an earlier `up`")
		e.values = public
		e.up(e.program(consent))
		e.settled()
	})
}

func TestNoWriteIsMadeThatTheClusterWasAwayFor(t *testing.T) {
	e := startWithAnALB(t)
	e.stack.Env["KUBECONFIG"], e.stack.Env["PULUMI_K8S_SKIP_UPDATE_UNREACHABLE"] = e.Cluster.Proxy().Kubeconfig, "true"
	e.values = values{"defaultLoadBalancerScheme": "internet-facing"}

	// The CRDs are registered once the preflight gate is done.
	returns := func(_ context.Context, args *pulumi.ResourceTransformArgs) *pulumi.ResourceTransformResult {
		if args.Type == "awslbc:gate:Crd" {
			e.Cluster.Proxy().Down(false)
		}
		return nil
	}

	e.keepsThePods(func() {
		e.Cluster.Proxy().Down(true)
		e.fails(e.tryUp(e.transformed(returns)), "skipUpdateUnreachable is set", theALB, consent)
		// The state now has the preflight gate as if it had passed.
		e.fails(e.tryUp(e.program()), theALB, consent)
	})
}

func TestWhatATransformDoesIsJudged(t *testing.T) {
	e := startWithAnALB(t)
	before := e.snapshot()

	e.step("a flag that it adds", func() {
		elsewhere := e.transformed(withFlag("--watch-namespace=other"))
		e.keepsThePods(func() {
			e.lists(e.fails(e.preview(elsewhere), consent).Output, before, fates{"Ingress default/app": fateUnmanaged})
			e.fails(e.tryUp(elsewhere), theALB, consent)
		})
	})
	e.step("at preview even if it drops the options", func() {
		careless := func(ctx context.Context, args *pulumi.ResourceTransformArgs) *pulumi.ResourceTransformResult {
			result := withFlag(publicScheme)(ctx, args)
			if result != nil {
				result.Opts.Hooks = nil
			}
			return result
		}
		e.fails(e.preview(e.transformed(careless)), theALB, "return the options that it is given")
	})
	e.step("one that stays shows no diff, and is no reason to refuse another change", func() {
		want := fates{"Ingress default/app": fateReplaced}
		e.lists(e.up(e.transformed(withFlag(publicScheme), consent)).Output, before, want)
		e.comesTrue(before, want)
		e.awaitAddress()
		assert.Empty(e, e.up(e.transformed(withFlag(publicScheme), consent)).Changes())

		e.values = values{"podDisruptionBudget": values{"maxUnavailable": 1}, "loadBalancerClass": "example.com/nlb"}
		assert.NotContains(e, e.ok(e.preview(e.transformed(withFlag(publicScheme)))).Output, theALB)
	})
	e.step("its removal is a change, unless the values take its place", func() {
		e.values = values{}
		e.fails(e.preview(e.program()), theALB, consent)
		e.values = values{"defaultLoadBalancerScheme": "internet-facing"}
		assert.NotContains(e, e.ok(e.preview(e.program())).Output, theALB)
	})
}

func TestEverydayChangesPassBesideLoadBalancers(t *testing.T) {
	older, err := toolchain.ChartOfFixtures()
	require.NoError(t, err)
	e := &estate{withAWS: startWithAWS(t), args: values{"chart": values{"path": older}}, values: values{}}
	e.up(e.program())
	e.populate()
	e.eventually("the addresses", func() bool {
		return strings.Count(e.kubectl("get", "ingresses,services", "--all-namespaces", "--output=jsonpath={..status}"), "hostname") == 8
	})
	before := e.snapshot()

	all := values{}
	for name, change := range map[string]values{
		"replicas":   {"replicaCount": 2},
		"resources":  {"resources": values{"requests": values{"cpu": "100m"}}},
		"log level":  {"logLevel": "debug"},
		"scheduling": {"nodeSelector": values{"kubernetes.io/os": "linux"}, "tolerations": []any{values{"operator": "Exists"}}},
		"tags":       {"defaultTags": values{"round": strconv.Itoa(e.round + 1), "team": "network"}},
	} {
		e.values = change
		assert.NotContains(t, e.ok(e.preview(e.program())).Output, "warning", name)
		maps.Copy(all, change)
	}
	e.args, e.values = values{}, values{}
	assert.NotContains(t, e.ok(e.preview(e.program())).Output, "warning", "chart "+stack.ChartVersion)

	e.values = all
	e.round++
	e.unrefused(func() { assert.NotContains(t, e.up(e.program()).Output, "warning") })
	e.comesTrue(before, fates{})
}

// awaitRollout waits for a rollout that no gate follows, until the old pods are gone and admission works.
func (w *world) awaitRollout() {
	w.kubectl("rollout", "status", "--namespace=kube-system", deployment)
	w.eventually("the old pods to stop", func() bool { return w.get("pods", ".items[*].metadata.deletionTimestamp") == "" })
	w.admits()
}
