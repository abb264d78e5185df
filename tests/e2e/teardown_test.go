package e2e

import (
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/cluster"
	"github.com/pulumiawslbc/pulumi-awslbc/tests/stack"
)

// heldIngress returns an Ingress that has the controller's finalizer from the start.
func heldIngress(name, class string) values {
	ingress := cluster.Ingress(name, class)
	ingress["metadata"].(values)["finalizers"] = []any{"ingress.k8s.aws/resources"}
	return ingress
}

// forceDelete removes a held object. The delete goes first, or the controller may put its finalizer back.
func (w *world) forceDelete(object string) {
	w.Helper()
	w.kubectl("delete", object, "--wait=false")
	w.kubectl("patch", object, "--type=merge", `--patch={"metadata":{"finalizers":null}}`)
}

// withAWS is a world whose controller talks to moto.
type withAWS struct {
	*world
	aws *cluster.Moto
}

func startWithAWS(t *testing.T) withAWS {
	t.Parallel()
	aws, err := cluster.StartMoto(t.Context(), t.TempDir())
	require.NoError(t, err)
	t.Cleanup(aws.Stop)
	return withAWS{startWith(t, aws.URL), aws}
}

func (w withAWS) loadBalancers() int {
	names, err := w.aws.LoadBalancers()
	require.NoError(w, err)
	return len(names)
}

func (w withAWS) loadBalancerARNs() (arns []string) {
	all, err := w.aws.DescribeLoadBalancers(w.Context())
	require.NoError(w, err)
	for _, balancer := range all {
		arns = append(arns, balancer.ARN)
	}
	return arns
}

func (w withAWS) awaitLoadBalancers(n int) {
	w.eventually("the load balancers", func() bool { return w.loadBalancers() == n })
}

func TestDestroyDeletesTheLoadBalancersOfDependents(t *testing.T) {
	w := startWithAWS(t)
	w.up(func(ctx *pulumi.Context) error {
		lbc, err := stack.Controller(ctx, "lbc", w.aws.Values())
		if err != nil {
			return err
		}
		ingress, service := cluster.Ingress("app", ""), cluster.LoadBalancerService("app")
		ingress["spec"].(values)["ingressClassName"] = lbc.IngressClassName
		for _, o := range []values{ingress, service} {
			o["metadata"].(values)["annotations"].(values)["pulumi.com/skipAwait"] = "true"
		}
		if _, err := stack.Register(ctx, "kubernetes:networking.k8s.io/v1:Ingress", "app", ingress); err != nil {
			return err
		}
		_, err = stack.Register(ctx, "kubernetes:core/v1:Service", "app", service, pulumi.DependsOn([]pulumi.Resource{lbc}))
		return err
	})
	w.awaitLoadBalancers(2)

	w.ok(w.destroy())
	assert.Zero(t, w.loadBalancers())
	assert.Empty(t, w.kubectl("get", "ingresses,services,targetgroupbindings", "--all-namespaces", "--output=jsonpath={..finalizers}"))
	assert.Empty(t, w.leftovers())
}

func TestTeardownPolicies(t *testing.T) {
	aws := startWithAWS(t)
	w := aws.world
	install := func(args values) pulumi.RunFunc {
		args["vpcId"] = aws.aws.VPCID
		return stack.Install(args)
	}
	// A second install of the controller, with its own class, has a Service.
	foreign := cluster.LoadBalancerService("foreign")
	foreign["metadata"].(values)["finalizers"] = []any{"service.k8s.aws/resources"}
	foreign["spec"].(values)["loadBalancerClass"] = "example.com/another"
	w.up(install(values{}))
	w.apply(cluster.Ingress("by-hand", "alb"))
	aws.awaitLoadBalancers(1)
	arn := func() string { return w.kubectl("get", "ingress/by-hand", "--output=jsonpath={..hostname}") }
	w.eventually("the Ingress's address", func() bool { return arn() != "" })
	address := arn()

	w.step("fail stops at once, with the controller running", func(w *world) {
		result := w.fails(w.destroy(), "Ingress default/by-hand", "AWSLBC_TEARDOWN=delete", "AWSLBC_TEARDOWN=orphan")
		assert.Equal(w, []string{"delete Admission lbc-admission"}, result.Changes())
		w.admits()
	})
	w.step("a move to another namespace is refused with the steps", func(w *world) {
		result := w.fails(w.tryUp(install(values{"namespace": "ingress", "createNamespace": true})), "namespace:", "AWSLBC_TEARDOWN=orphan pulumi up")
		assert.Empty(w, ofKubernetes(result.Changes()))
	})
	w.step("orphan leaves the load balancer when the component is removed", func(w *world) {
		w.withEnv("AWSLBC_TEARDOWN", "orphan", func() {
			assert.Contains(w, w.up(func(*pulumi.Context) error { return nil }).Output, "Ingress default/by-hand")
		})
		assert.Empty(w, w.leftovers())
		assert.Equal(w, 1, aws.loadBalancers())
	})
	w.step("the controller under its new names keeps it", func(w *world) {
		w.up(install(values{"namespace": "ingress", "createNamespace": true, "releaseName": "edge", "teardown": values{"policy": "delete"}}))
		w.apply(cluster.Ingress("second", "alb"))
		aws.awaitLoadBalancers(2)
		assert.Equal(w, address, arn())
	})
	w.step("delete deletes them and waits", func(w *world) {
		w.apply(foreign)
		w.ok(w.destroy())
		assert.Zero(w, aws.loadBalancers())
		assert.Empty(w, w.kubectl("get", "ingresses", "--output=name"))
		assert.Empty(w, w.kubectl("get", "service/foreign", "--output=jsonpath={.metadata.deletionTimestamp}"))
	})
}
