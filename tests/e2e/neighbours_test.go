package e2e

import (
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/cluster"
	"github.com/pulumiawslbc/pulumi-awslbc/tests/stack"
)

// secondInstall returns inputs for an install that shares no object with one of the default names.
func (w withAWS) secondInstall(namespace, watched string) values {
	args := lone("delete", w.aws.Values())
	args["releaseName"], args["namespace"], args["createNamespace"] = "second", namespace, namespace != "kube-system"
	args["values"] = values{"nameOverride": "second", "ingressClass": "second", "watchNamespace": watched}
	return args
}

func TestOnlyWatchNamespaceKeepsTwoControllersApart(t *testing.T) {
	w := startWithAWS(t)
	other := w.withNewStack()
	first := func(watched string) pulumi.RunFunc {
		return w.install("fail", values{"values": values{"watchNamespace": watched}})
	}
	const sameObjects = "both would serve the same Ingresses"

	w.step("two new components of one program are refused at preview", func(step *world) {
		step.fails(step.preview(func(ctx *pulumi.Context) error {
			if err := first("")(ctx); err != nil {
				return err
			}
			return named("second", w.secondInstall("second", "tenant"))(ctx)
		}), sameObjects, "watchNamespace")
	})

	w.up(first("default"))
	w.apply(cluster.Ingress("app", "alb"))
	w.awaitLoadBalancers(1)
	balancers := w.loadBalancerARNs()

	other.step("other names and another class do not, in either namespace", func(other *world) {
		for _, namespace := range []string{"kube-system", "second"} {
			refusal := other.fails(other.tryUp(stack.Install(w.secondInstall(namespace, ""))), "Deployment kube-system/"+stack.Release, sameObjects)
			assert.NotContains(other, strings.Join(ofKubernetes(refusal.Changes()), "\n"), " lbc-")
		}
	})
	other.step("two in one namespace would share a leader", func(other *world) {
		other.fails(other.preview(stack.Install(w.secondInstall("kube-system", "tenant"))), "would never lead")
	})
	other.step("set up as the error says, each serves its own", func(other *world) {
		other.kubectl("create", "namespace", "tenant")
		assert.NotContains(other, other.up(stack.Install(w.secondInstall("second", "tenant"))).Output, "warning")
		theirs := cluster.Ingress("theirs", "second")
		theirs["metadata"].(values)["namespace"] = "tenant"
		other.apply(theirs)
		w.awaitLoadBalancers(2)
	})
	w.step("neither may then come to watch the other's", func(w *world) {
		w.fails(w.preview(first("")), "Deployment second/second", sameObjects)
	})
	other.step("and a teardown takes only its own", func(other *world) {
		other.ok(other.destroy())
		other.alive("ingress/app")
		require.Equal(other, balancers, w.loadBalancerARNs())
	})
}
