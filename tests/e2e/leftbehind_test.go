package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/cluster"
	"github.com/pulumiawslbc/pulumi-awslbc/tests/stack"
)

// securityGroups returns the names of the groups in AWS, as one text.
func (w withAWS) securityGroups() string {
	names, err := w.aws.SecurityGroups(w.Context())
	require.NoError(w, err)
	return strings.Join(names, " ")
}

func (w *world) awaitIngressAddresses(count int) {
	w.eventually("the addresses", func() bool {
		return len(strings.Fields(w.kubectl("get", "ingresses", "--output=jsonpath={..hostname}"))) == count
	})
}

func TestADestroyOfAStackWithIngressesLeavesNoSecurityGroup(t *testing.T) {
	aws := startWithAWS(t)
	program := func(ctx *pulumi.Context) error {
		lbc, err := stack.Controller(ctx, "lbc", lone("fail", aws.aws.Values()))
		for _, name := range []string{"one", "two", "three"} {
			if err == nil {
				ingress := annotated(cluster.Ingress(name, "alb"), nil)
				_, err = stack.Register(ctx, "kubernetes:networking.k8s.io/v1:Ingress", name, ingress, pulumi.DependsOn([]pulumi.Resource{lbc}))
			}
		}
		return err
	}
	for round := range *releaseRounds {
		aws.step(fmt.Sprint("round ", round+1), func(step *world) {
			w := withAWS{step, aws.aws}
			w.up(program)
			w.awaitIngressAddresses(3)
			require.Contains(w, w.securityGroups(), "k8s-traffic-")
			assert.NotContains(w, w.ok(w.destroy()).Output, "warning")
			assert.NotContains(w, w.securityGroups(), "k8s-")
			assert.Empty(w, w.kubectl("get", "ingresses", "--all-namespaces", "--output=name"))
		})
	}
}

func TestASecurityGroupThatEarlierPodsLeftGoesToo(t *testing.T) {
	w := startWithAWS(t)
	w.up(w.install("fail", nil))
	w.apply(cluster.Ingress("app", "alb"))
	w.awaitIngressAddresses(1)
	// Pods that find the Ingress already deleted never use the group, and so do not delete it.
	w.kubectl("scale", "--namespace=kube-system", deployment, "--replicas=0")
	w.awaitPods(".metadata.name", "")
	w.kubectl("delete", "ingress/app", "--wait=false")
	w.up(w.install("fail", nil), "--refresh")
	w.kubectl("wait", "--for=delete", "ingress/app", "--timeout=2m")
	require.Contains(t, w.securityGroups(), "k8s-traffic-")

	w.Cluster.Spell(cluster.Throttling, 10*time.Second)
	assert.NotContains(t, w.ok(w.destroy()).Output, "warning")
	assert.NotContains(t, w.securityGroups(), "k8s-")
	assert.Zero(t, w.loadBalancers())
}

func TestASecurityGroupThatTheControllerMayNotDeleteIsNamed(t *testing.T) {
	w := start(t)
	w.up(onePod(nil, 0))
	output := w.ok(w.destroy()).Output
	assert.Regexp(t, `(?s)warning: .*k8s-traffic-demo-[0-9a-f]{10}.*AccessDenied`, output)
	assert.Empty(t, w.kubectl("get", "ingresses", "--all-namespaces", "--output=name"))
}

func TestAnInstallThatNeverFinishedHasItsPolicyApplied(t *testing.T) {
	w := startWithAWS(t)
	w.apply(cluster.Ingress("app", "alb"))
	w.Cluster.BlockPort(9443)
	w.fails(w.tryUp(w.install("fail", values{"readyTimeoutSeconds": 15})), "no webhook was registered")
	w.awaitIngressAddresses(1)
	w.Cluster.BlockPort(0)
	w.Cluster.SetSchedulable(false)
	w.kubectl("delete", "pods", "--all", "--namespace=kube-system")
	w.eventually("no pod to be available", func() bool { return w.get(deployment, ".status.availableReplicas") == "" })

	w.fails(w.destroy(), "Ingress default/app", "AWSLBC_TEARDOWN=orphan")
	w.withEnv("AWSLBC_TEARDOWN", "delete", func() {
		w.fails(w.destroy(), "Ingress default/app: no pod of the controller is ready")
		w.alive("ingress/app")

		w.Cluster.SetSchedulable(true)
		w.kubectl("rollout", "status", "--namespace=kube-system", deployment)
		w.ok(w.destroy())
	})
	assert.Zero(t, w.loadBalancers())
	assert.NotContains(t, w.securityGroups(), "k8s-")
	assert.Empty(t, w.leftovers())
}

func TestALoadBalancerWhoseIngressWasForcedAwayIsNamed(t *testing.T) {
	w := startWithAWS(t)
	w.up(w.install("fail", nil))
	ingress := cluster.Ingress("app", "alb")
	ingress["metadata"].(values)["annotations"] = values{alb + "target-type": "ip"}
	ingress["spec"].(values)["defaultBackend"] = values{"service": values{"name": "web", "port": values{"number": 80}}}
	w.apply(cluster.Backend("web"), ingress)
	w.awaitIngressAddresses(1)
	binding := w.kubectl("get", "targetgroupbindings", "--output=jsonpath={.items[0].metadata.name}")
	group := w.kubectl("get", "targetgroupbindings", "--output=jsonpath={.items[0].spec.targetGroupARN}")

	w.kubectl("patch", "ingress/app", "--type=merge", `--patch={"metadata":{"finalizers":null}}`)
	w.kubectl("delete", "ingress/app")
	for _, policy := range []string{"fail", "delete"} {
		w.withEnv("AWSLBC_TEARDOWN", policy, func() {
			w.fails(w.destroy(), "TargetGroupBinding default/"+binding, group, "ingress.k8s.aws/stack=default/app", "Create Ingress default/app again")
		})
	}
	require.Equal(t, 1, w.loadBalancers())

	w.apply(ingress)
	w.awaitIngressAddresses(1)
	w.kubectl("delete", "ingress/app")
	w.ok(w.destroy())
	assert.Zero(t, w.loadBalancers())
}

func TestAConfigurationThatAnotherControllerUsesStays(t *testing.T) {
	w := startWithAWS(t)
	w.serveGatewayAPI()
	program := w.install("fail", values{"gatewayApi": values{}})
	const theirs = "loadbalancerconfiguration/auto-mode"
	finalizers := func() string { return w.kubectl("get", theirs, "--output=jsonpath={.metadata.finalizers}") }
	install := func() {
		w.up(program)
		w.apply(autoModeClass()...)
		w.eventually("the controller's finalizer", func() bool { return finalizers() != "" })
	}

	install()
	assert.NotContains(t, w.ok(w.destroy()).Output, "auto-mode")
	assert.Empty(t, finalizers())

	// It stays under the policy delete, and though a Gateway of ours uses it too.
	install()
	w.apply(cluster.Gateway("ours", stack.Release+"-alb", "HTTP", "auto-mode"))
	w.awaitLoadBalancers(1)
	w.withEnv("AWSLBC_TEARDOWN", "delete", func() { w.ok(w.destroy()) })
	assert.Zero(t, w.loadBalancers())
	w.alive(theirs)
	w.kubectl("delete", theirs, "--timeout=30s")
}
