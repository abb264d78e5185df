package e2e

import (
	"flag"
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/cluster"
	"github.com/pulumiawslbc/pulumi-awslbc/tests/stack"
)

var releaseRounds = flag.Int("release-rounds", 1, "how often to tear down three load balancers and look for their security groups")

func (w withAWS) install(policy string, more values) pulumi.RunFunc {
	args := lone(policy, w.aws.Values())
	maps.Copy(args, more)
	return stack.Install(args)
}

// alive asserts that nothing has begun to delete an object.
func (w *world) alive(object string) {
	w.Helper()
	assert.Empty(w, w.kubectl("get", object, "--output=jsonpath={.metadata.deletionTimestamp}"), object)
}

func TestTheNewestTeardownPolicyHolds(t *testing.T) {
	w := start(t)
	w.up(stack.Install(lone("delete", nil)))
	w.apply(heldIngress("theirs", "alb"))
	stops := func(w *world, result stack.Result) {
		w.fails(result, "would leave the load balancers of these objects behind", "Ingress default/theirs")
		w.alive("ingress/theirs")
	}

	w.step("that of the program, under --run-program", func(w *world) {
		w.stack.Program = stack.Install(lone("fail", nil))
		stops(w, w.stack.DestroyWithProgram(w.Context()))
	})
	w.step("that of an up which failed at the pods", func(w *world) {
		w.fails(w.tryUp(stack.Install(lone("fail", values{"image": values{"repository": "example.com/missing"}}))), "example.com/missing")
		stops(w, w.destroy())
	})
}

func TestATeardownLeavesWhatAnotherControllerHolds(t *testing.T) {
	w := start(t)
	w.serveGatewayAPI()
	w.up(stack.Install(lone("delete", values{"gatewayApi": values{}})))
	lattice := cluster.Gateway("lattice", "amazon-vpc-lattice", "HTTP", "")
	lattice["metadata"].(values)["finalizers"] = []any{"gateway.k8s.aws/resources"}
	w.apply(lattice)

	w.step("an object that a second controller may serve is not deleted", func(w *world) {
		// This class is of no install, and both controllers serve every class that names them.
		extra := values{
			"apiVersion": "networking.k8s.io/v1", "kind": "IngressClass",
			"metadata": values{"name": "extra"}, "spec": values{"controller": "ingress.k8s.aws/alb"},
		}
		w.apply(secondController("default")[0], extra)
		w.apply(heldIngress("either", "extra"))
		w.fails(w.destroy(), "Ingress default/either: it may be that of the controller default/second")
		w.alive("ingress/either")
		w.forceDelete("ingress/either")
		w.kubectl("delete", "deployment/second")
	})
	w.step("a Gateway of VPC Lattice is neither listed nor touched", func(w *world) {
		assert.NotContains(w, w.ok(w.destroy()).Output, "lattice")
		w.alive("gateway/lattice")
	})
}

func TestADestroyFinishesAfterTheCertificateHasEnded(t *testing.T) {
	w := startWithAWS(t)
	ca := w.issue("root", "", nil, 365*24*time.Hour)
	leaf, ended := w.issue("webhook", webhookHost, ca, 365*24*time.Hour), w.issue("webhook", webhookHost, ca, -time.Minute)
	w.up(w.install("fail", values{"certificates": values{"provided": values{"caCert": ca.certPEM, "cert": leaf.certPEM, "key": leaf.keyPEM}}}))
	w.apply(cluster.Ingress("app", "alb"))
	w.awaitLoadBalancers(1)

	w.kubectl("patch", "--namespace=kube-system", w.mountedSecret(), "--patch",
		w.json(values{"stringData": values{"tls.crt": ended.certPEM, "tls.key": ended.keyPEM}}))
	// The API server checks a certificate only on a new connection.
	w.kubectl("rollout", "restart", "--namespace=kube-system", deployment)
	w.eventually("the webhook to be refused", func() bool {
		return strings.Contains(strings.Join(w.Cluster.Probe(w.Context()).Stop().Refusals, " "), "certificate has expired")
	})
	w.kubectl("delete", "ingress/app", "--wait=false")

	assert.Contains(t, w.ok(w.destroy()).Output, "certificate has expired")
	assert.Zero(t, w.loadBalancers())
	assert.Empty(t, w.leftovers())
}

func TestAnIngressWhoseClassIsGoneIsNamed(t *testing.T) {
	w := startWithAWS(t)
	w.up(w.install("delete", nil))
	class := values{
		"apiVersion": "networking.k8s.io/v1", "kind": "IngressClass",
		"metadata": values{"name": "team"}, "spec": values{"controller": "ingress.k8s.aws/alb"},
	}
	w.apply(class)
	w.apply(cluster.Ingress("app", "team"))
	w.awaitLoadBalancers(1)
	w.kubectl("delete", "ingressclass/team")

	w.fails(w.destroy(), `Ingress default/app: its IngressClass "team" is gone`, "create that class again")
	w.alive("ingress/app")
	w.apply(class)
	w.ok(w.destroy())
	assert.Zero(t, w.loadBalancers())
}

func TestDeletionProtectionStopsATeardownBeforeAnyDelete(t *testing.T) {
	w := startWithAWS(t)
	const attributes = "service.beta.kubernetes.io/aws-load-balancer-attributes"
	w.up(w.install("delete", nil))
	service := cluster.LoadBalancerService("kept")
	service["metadata"].(values)["annotations"].(values)[attributes] = "deletion_protection.enabled=true"
	w.apply(service, cluster.Ingress("app", "alb"))
	w.awaitLoadBalancers(2)

	w.fails(w.destroy(), "Service default/kept: its annotation "+attributes, "set deletion_protection.enabled=false")
	w.alive("service/kept")
	w.alive("ingress/app")

	w.kubectl("annotate", "service/kept", "--overwrite", attributes+"=deletion_protection.enabled=false")
	w.ok(w.destroy())
	assert.Zero(t, w.loadBalancers())
}

func TestATeardownLeavesNoSecurityGroup(t *testing.T) {
	aws := startWithAWS(t)
	for round := range *releaseRounds {
		aws.step(fmt.Sprint("round ", round+1), func(step *world) {
			w := withAWS{step, aws.aws}

			w.up(w.install("delete", nil))
			w.apply(cluster.Ingress("one", "alb"), cluster.Ingress("two", "alb"), cluster.Ingress("three", "alb"))
			w.awaitIngressAddresses(3)
			require.Contains(w, w.securityGroups(), "k8s-traffic-")

			w.ok(w.destroy())
			assert.NotContains(w, w.securityGroups(), "k8s-")
		})
	}
}
