package e2e

import (
	"maps"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/cluster"
	"github.com/pulumiawslbc/pulumi-awslbc/tests/stack"
)

// previews asserts that a preview of the current inputs is refused with this prediction.
func (e *estate) previews(want fates, texts ...string) {
	e.Helper()
	output := e.fails(e.preview(e.program()), append(texts, consent)...).Output
	e.lists(output, e.snapshot(), want)
}

// awaitShown waits for this many load balancers, and until the objects of these kinds show each.
func (e *estate) awaitShown(count int, kinds string) {
	e.awaitLoadBalancers(count)
	e.eventually("the addresses", func() bool {
		shown := e.kubectl("get", kinds, "--output=jsonpath={..status}")
		for _, balancer := range e.snapshot() {
			if !strings.Contains(shown, balancer.DNSName) {
				return false
			}
		}
		return true
	})
}

func TestLoadBalancersAreGuardedWhenNoControllerRuns(t *testing.T) {
	e := &estate{withAWS: startWithAWS(t), args: values{}, values: values{}}
	old := stack.Required(e.aws.Values())
	maps.Copy(old, values{"replicaCount": 1, "defaultLoadBalancerScheme": "internet-facing"})
	e.helmInstall("helm", old, "--wait")
	app := routedIngress("default", "app", "alb", nil)
	app["spec"].(values)["defaultBackend"] = values{"service": values{"name": "web", "port": values{"number": 80}}}
	e.apply(cluster.Backend("web"), app, cluster.LoadBalancerService("nlb"),
		routedIngress("default", "member", "alb", values{"group.name": "shared"}),
		routedIngress("default", "pinned", "alb", values{"scheme": "internal"}))
	e.awaitShown(4, "ingresses,services")
	e.tool("", "helm", "uninstall", stack.Release, "--namespace=kube-system", "--wait")
	e.eventually("the pod to go", func() bool { return e.kubectl("get", "pods", "--namespace=kube-system", "--output=name") == "" })

	replaced := fates{"Ingress default/app": fateReplaced, "Ingress default/member": fateReplaced}
	all := func(fate string) fates {
		return fates{"Ingress default/app": fate, "Ingress default/member": fate, "Ingress default/pinned": fate, "Service default/nlb": fate}
	}
	e.step("after helm uninstall, another default scheme is refused", func() {
		e.previews(replaced, "its scheme becomes internal")
	})
	e.step("so is another cluster name", func() {
		e.args, e.values = values{"clusterName": "renamed"}, values{"defaultLoadBalancerScheme": "internet-facing"}
		e.previews(all(fateReplaced), "another cluster name")
	})
	e.step("so is another VPC, for those whose bindings show theirs", func() {
		e.args = values{"vpcId": "vpc-0a1b2c3d4e5f67890"}
		e.previews(fates{"Ingress default/app": fateUnmanaged, "Service default/nlb": fateUnmanaged}, e.aws.VPCID)
	})
	e.step("the old scheme passes, and keeps every load balancer", func() {
		before := e.snapshot()
		e.args = values{}
		e.harmless()
		e.comesTrue(before, fates{})
	})
	e.step("after an orphan teardown, another scheme is refused, and replaces them once allowed", func() {
		e.withEnv("AWSLBC_TEARDOWN", "orphan", func() { e.up(func(*pulumi.Context) error { return nil }) })
		before := e.snapshot()
		e.values = values{}
		e.fails(e.tryUp(e.program()), consent, "Ingress default/app", "where none is running")
		assert.Empty(e, e.leftovers())
		e.lists(e.up(e.program(consent)).Output, before, replaced)
		e.comesTrue(before, replaced)
	})
}

// withListenerSet returns a Gateway whose only route, and so its only target group, is on a ListenerSet.
func withListenerSet(name string, class any) []values {
	gateway := cluster.Gateway(name, class, "HTTP", "")
	gateway["spec"].(values)["allowedListeners"] = values{"namespaces": values{"from": "Same"}}
	listeners := values{
		"apiVersion": "gateway.networking.k8s.io/v1", "kind": "ListenerSet", "metadata": values{"namespace": "default", "name": "extra"},
		"spec": values{"parentRef": values{"name": name}, "listeners": []any{values{"name": "extra", "port": 8080, "protocol": "HTTP"}}},
	}
	route := cluster.Route("HTTPRoute", name, "web", "")
	route["spec"].(values)["parentRefs"] = []any{values{"kind": "ListenerSet", "name": "extra"}}
	return []values{gateway, listeners, route}
}

func TestSettingsThatStrandALoadBalancerAreRefused(t *testing.T) {
	e := &estate{withAWS: startWithAWS(t), args: values{"gatewayApi": values{}}, values: values{}}
	e.serveGatewayAPI()
	e.up(e.program())
	// The security group that the controller makes for the first Ingress is the second's own, by its Name tag.
	e.apply(cluster.Backend("web"), routedIngress("default", "plain", "alb", values{"tags": "Name=front"}))
	e.awaitLoadBalancers(1)
	e.apply(append(withListenerSet("shared", e.outputs()["albGatewayClassName"]),
		routedIngress("default", "own-groups", "alb", values{"security-groups": "front", "manage-backend-security-group-rules": "true"}))...)
	e.awaitShown(3, "ingresses,gateways")
	e.kubectl("wait", "--for=condition=Accepted", "listenerset/extra")
	e.eventually("the route's binding", func() bool { return e.kubectl("get", "targetgroupbindings", "--output=name") != "" })

	e.step("no backend security group and no ListenerSets", func() {
		before := e.snapshot()
		e.round++
		e.values["enableBackendSecurityGroup"] = false
		e.values["controllerConfig"] = values{"featureGates": values{"GatewayListenerSet": false}}
		e.previews(fates{"Ingress default/own-groups": fateRejected},
			"ListenerSet default/extra ("+before["Gateway default/shared"].DNSName+"): "+fateDeleted)
		e.up(e.program(consent))
		e.comesTrue(before, fates{"Ingress default/own-groups": fateRejected, "Gateway default/shared": fateTargets})
		assert.Empty(e, e.snapshot()["Gateway default/shared"].TargetGroups)
	})
	e.step("in another VPC, an Ingress is deleted without its load balancer", func() {
		before := e.snapshot()
		e.args["vpcId"] = "vpc-0a1b2c3d4e5f67890"
		e.withEnv("AWSLBC_ALLOW", consent, func() {
			e.lists(e.up(e.program()).Output, before, fates{
				"Ingress default/plain": fateUnmanaged, "Ingress default/own-groups": fateUnmanaged, "Gateway default/shared": fateUnmanaged,
			})
		})
		e.kubectl("delete", "ingress/plain", "--timeout=2m")
		assert.Contains(e, e.loadBalancerARNs(), before["Ingress default/plain"].ARN)
	})
}
