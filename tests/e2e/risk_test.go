package e2e

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/cluster"
	"github.com/pulumiawslbc/pulumi-awslbc/tests/stack"
)

// fates maps "Kind namespace/name" to what happens to its load balancer. One that is left out keeps
// its ARN and its target groups, and the controller goes on managing it.
type fates map[string]string

const (
	fateDeleted   = "deleted"
	fateReplaced  = "replaced"
	fateUnmanaged = "left unmanaged"
	fateTargets   = "target groups replaced"
	// fateUnsettled is never expected. The controller makes the new target groups before it deletes the old ones.
	fateUnsettled = "target groups being replaced"
	// fateAsBefore is for one that an earlier change left unmanaged, and that is not listed again.
	fateAsBefore = "still unmanaged"
	// fateRejected is for an object that the controller rejects. It is not listed, and must keep its load balancer.
	fateRejected = "rejected"

	consent = "load-balancer-replacement"
)

// estate is a controller with load balancers, and the inputs that it was last given.
type estate struct {
	withAWS
	args, values values
	// round is a default tag. A load balancer that does not get its new value has no controller.
	round int
}

func (e *estate) step(name string, run func()) {
	outer := e.world
	defer func() { e.world = outer }()
	outer.step(name, func(w *world) {
		e.world = w
		run()
	})
}

func (e *estate) program(allow ...any) pulumi.RunFunc {
	args, chartValues := e.aws.Values(), values{"replicaCount": 1, "defaultTags": values{"round": strconv.Itoa(e.round)}}
	maps.Copy(chartValues, e.values)
	maps.Copy(args, e.args)
	args["values"], args["allow"] = chartValues, allow
	return stack.Install(args)
}

// balancers returns the load balancer of each object that has one.
func (e *estate) balancers() (map[string]cluster.LoadBalancer, error) {
	all, err := e.aws.DescribeLoadBalancers(e.Context())
	byOwner := map[string]cluster.LoadBalancer{}
	for _, balancer := range all {
		byOwner[balancer.Owner()] = balancer
	}
	var ingresses struct {
		Items []struct {
			Metadata struct {
				Namespace, Name string
				Finalizers      []string
			}
		}
	}
	require.NoError(e, json.Unmarshal([]byte(e.kubectl("get", "ingresses", "--all-namespaces", "--output=json")), &ingresses))
	for _, item := range ingresses.Items {
		for _, finalizer := range item.Metadata.Finalizers {
			if balancer, ok := byOwner["Ingress "+strings.TrimPrefix(finalizer, "group.ingress.k8s.aws/")]; ok {
				byOwner["Ingress "+item.Metadata.Namespace+"/"+item.Metadata.Name] = balancer
			}
		}
	}
	maps.DeleteFunc(byOwner, func(owner string, _ cluster.LoadBalancer) bool { return !strings.Contains(owner, "/") })
	return byOwner, err
}

func (e *estate) snapshot() (balancers map[string]cluster.LoadBalancer) {
	e.eventually("moto's load balancers", func() bool {
		var err error
		balancers, err = e.balancers()
		return err == nil
	})
	return balancers
}

// since returns what has happened in AWS since the snapshot.
func (e *estate) since(before map[string]cluster.LoadBalancer) fates {
	happened, now := fates{}, e.snapshot()
	for object, old := range before {
		switch balancer, exists := now[object]; {
		case !exists:
			happened[object] = fateDeleted
		case balancer.ARN != old.ARN:
			happened[object] = fateReplaced
		case balancer.Tags["round"] != strconv.Itoa(e.round):
			happened[object] = fateUnmanaged
		case len(balancer.TargetGroups) > len(old.TargetGroups):
			happened[object] = fateUnsettled
		case !slices.Equal(balancer.TargetGroups, old.TargetGroups):
			happened[object] = fateTargets
		}
	}
	return happened
}

// comesTrue waits for exactly these fates, and a little longer for any that should not follow.
func (e *estate) comesTrue(before map[string]cluster.LoadBalancer, want fates) {
	e.Helper()
	want = maps.Clone(want)
	for object, fate := range want {
		if fate == fateAsBefore || fate == fateRejected {
			want[object] = fateUnmanaged
		}
	}
	for deadline := time.Now().Add(2 * time.Minute); !maps.Equal(want, e.since(before)) && time.Now().Before(deadline); {
		time.Sleep(time.Second)
	}
	time.Sleep(3 * time.Second)
	require.Equal(e, want, e.since(before))
}

// lists asserts that the output names these objects, with their DNS names and fates, and no others.
func (e *estate) lists(output string, before map[string]cluster.LoadBalancer, want fates) {
	e.Helper()
	for object, balancer := range before {
		switch fate := want[object]; {
		case fate == "" || fate == fateAsBefore || fate == fateRejected:
			assert.NotContains(e, output, object+" (")
		case object == "Service default/node-port":
			assert.Contains(e, output, object+" (no address): "+fate)
		default:
			assert.Contains(e, output, object+" ("+balancer.DNSName+"): "+fate)
		}
	}
}

// accept asserts that the current inputs are refused with this prediction, and then allows them.
func (e *estate) accept(want fates) (before map[string]cluster.LoadBalancer) {
	e.Helper()
	before = e.snapshot()
	e.lists(e.fails(e.preview(e.program()), consent).Output, before, want)
	refusal := e.fails(e.tryUp(e.program()), consent)
	e.lists(refusal.Output, before, want)
	require.Empty(e, ofKubernetes(refusal.Changes()))
	require.Equal(e, before, e.snapshot())
	e.lists(e.up(e.program(consent)).Output, before, want)
	// The entry is for one change, so it is taken out before the next.
	e.up(e.program())
	return before
}

// harmless applies the current inputs, which must need no consent and get no warning.
func (e *estate) harmless() stack.Result {
	e.Helper()
	result := e.up(e.program())
	assert.NotContains(e, result.Output, "load balancer")
	return result
}

// routedIngress has a rule and no default backend, so that it can share a group. With class "" it
// names its class by annotation, and so has no params.
func routedIngress(namespace, name, class string, annotations values) values {
	ingress := cluster.Ingress(name, class)
	metadata, spec := ingress["metadata"].(values), ingress["spec"].(values)
	metadata["namespace"] = namespace
	for key, value := range annotations {
		metadata["annotations"].(values)["alb.ingress.kubernetes.io/"+key] = value
	}
	if class == "" {
		delete(spec, "ingressClassName")
		metadata["annotations"].(values)["kubernetes.io/ingress.class"] = "alb"
	}
	spec["rules"] = []any{values{"http": values{"paths": []any{values{"path": "/" + name, "pathType": "Exact", "backend": spec["defaultBackend"]}}}}}
	delete(spec, "defaultBackend")
	return ingress
}

func (e *estate) populate() {
	internal := values{"scheme": "internal"}
	targets := routedIngress("default", "targets", "", internal)
	targets["spec"].(values)["defaultBackend"] = values{"service": values{"name": "web", "port": values{"number": 80}}}

	const nlb = "service.beta.kubernetes.io/aws-load-balancer-"
	follows, pinned, nodePort := cluster.LoadBalancerService("follows"), cluster.LoadBalancerService("pinned"), cluster.Backend("node-port")
	follows["metadata"].(values)["annotations"] = values{}
	pinned["metadata"].(values)["annotations"].(values)[nlb+"disable-nlb-sg"] = "true"
	nodePort["metadata"].(values)["annotations"] = values{nlb + "type": "nlb-ip", nlb + "disable-nlb-sg": "true"}

	e.kubectl("create", "namespace", "other")
	e.apply(cluster.Backend("web"), cluster.Backend("by-ip"), follows, pinned, nodePort, targets,
		routedIngress("default", "follows", "alb", nil),
		routedIngress("default", "pinned", "alb", internal),
		routedIngress("default", "leader", "alb", values{"group.name": "shared", "scheme": "internal"}),
		routedIngress("default", "follower", "alb", values{"group.name": "shared"}),
		routedIngress("other", "elsewhere", "", internal))
	e.awaitLoadBalancers(8)
}

func (e *estate) populateGateways() {
	alb, nlb := e.outputs()["albGatewayClassName"], e.outputs()["nlbGatewayClassName"]
	e.apply(cluster.LoadBalancerConfiguration("internal"), cluster.TargetGroupConfiguration("by-ip"),
		cluster.Route("HTTPRoute", "follows", "by-ip", ""), cluster.Gateway("follows", alb, "HTTP", ""),
		cluster.Route("HTTPRoute", "targets", "web", ""), cluster.Gateway("targets", alb, "HTTP", "internal"),
		cluster.Route("TCPRoute", "pinned", "by-ip", ""), cluster.Gateway("pinned", nlb, "TCP", "internal"))
	e.awaitLoadBalancers(11)
	e.awaitAddresses()
}

// awaitAddresses waits until each object shows the load balancer that it has now.
func (e *estate) awaitAddresses() {
	e.eventually("the addresses", func() bool {
		shown := e.kubectl("get", "ingresses,services,gateways", "--all-namespaces", "--output=jsonpath={..status}")
		for object, balancer := range e.snapshot() {
			if object != "Service default/node-port" && !strings.Contains(shown, balancer.DNSName) {
				return false
			}
		}
		return true
	})
}

func classed(fate string) fates {
	return fates{"Ingress default/follows": fate, "Ingress default/pinned": fate, "Ingress default/leader": fate, "Ingress default/follower": fate}
}

func (f fates) and(more fates) fates {
	maps.Copy(f, more)
	return f
}

func TestPredictionsComeTrue(t *testing.T) {
	e := &estate{withAWS: startWithAWS(t), args: values{}, values: values{"ingressClassParams": values{"create": false}}}
	e.serveGatewayAPI()
	gates := func(set values) { e.values["controllerConfig"] = values{"featureGates": set} }
	params := func(spec values) { e.values["ingressClassParams"] = values{"create": true, "spec": spec} }
	e.up(e.program())
	e.populate()

	e.step("CRDs that arrive after the pods roll them", func() {
		e.args["gatewayApi"] = values{}
		assert.Contains(e, e.harmless().Changes(), "update Deployment lbc-"+stack.Release)
		e.populateGateways()
	})
	e.step("logLevel passes with no word about load balancers", func() {
		e.values["logLevel"] = "debug"
		assert.NotContains(e, e.ok(e.preview(e.program())).Output, "load balancer")
		e.harmless()
	})
	e.step("params come and go while the class always has what it names", func() {
		before := e.snapshot()
		tagged := func() bool { return e.snapshot()["Ingress default/follows"].Tags["from"] == "params" }
		params(values{"tags": []any{values{"key": "from", "value": "params"}}})
		e.before(e.harmless(), "create IngressClassParams", "update IngressClass")
		e.eventually("the params' tag", tagged)

		e.values["ingressClassParams"] = values{"create": false}
		e.before(e.harmless(), "update IngressClass", "delete IngressClassParams")
		assert.Empty(e, e.get("ingressclass/alb", ".spec.parameters"))
		e.eventually("the params' tag to go", func() bool { return !tagged() })
		e.comesTrue(before, fates{})
	})
	e.step("the default scheme, and a chart with another default target type", func() {
		e.round++
		e.values["defaultLoadBalancerScheme"] = "internet-facing"
		e.args["chart"] = values{"path": e.copyChart([3]string{"values.yaml", "defaultTargetType: instance", "defaultTargetType: ip"})}
		want := fates{
			"Ingress default/follows": fateReplaced, "Gateway default/follows": fateReplaced,
			"Ingress default/targets": fateTargets, "Gateway default/targets": fateTargets, "Service default/follows": fateTargets,
		}
		e.comesTrue(e.accept(want), want)
		e.awaitAddresses()
		// The copy goes with this step's folder.
		delete(e.args, "chart")
		e.values["defaultTargetType"] = "ip"
	})
	e.step("the scheme in the params", func() {
		params(values{"scheme": "internal"})
		want := fates{"Ingress default/follows": fateReplaced}
		e.comesTrue(e.accept(want), want)
		e.awaitAddresses()
	})
	e.step("a scheme that moves from the params to the pods is missing in between", func() {
		params(nil)
		e.values["defaultLoadBalancerScheme"] = "internal"
		e.lists(e.fails(e.preview(e.program()), "until the pods have rolled").Output, e.snapshot(),
			fates{"Ingress default/follows": fateReplaced, "Gateway default/follows": fateReplaced})
		e.values["defaultLoadBalancerScheme"] = "internet-facing"
	})
	merged := values{"scheme": "internal", "group": values{"name": "merged"}}
	e.step("the group in the params", func() {
		params(merged)
		e.comesTrue(e.accept(classed(fateReplaced)), classed(fateReplaced))
		e.awaitAddresses()
	})
	e.step("a namespace selector, no ALB Gateways and no security groups", func() {
		e.round++
		params(values{"scheme": "internal", "group": merged["group"], "namespaceSelector": values{"matchLabels": values{"team": "none"}}})
		gates(values{"ALBGatewayAPI": false, "NLBSecurityGroup": false})
		want := classed(fateUnmanaged).and(fates{
			"Gateway default/follows": fateUnmanaged, "Gateway default/targets": fateUnmanaged, "Service default/follows": fateRejected,
		})
		e.comesTrue(e.accept(want), want)
	})
	e.step("watchNamespace, no Services, no NLB Gateways and no ip targets", func() {
		e.round++
		params(merged)
		e.values["watchNamespace"] = "default"
		gates(values{"EnableServiceController": false, "NLBGatewayAPI": false, "EnableIPTargetType": false})
		want := fates{
			"Ingress other/elsewhere": fateUnmanaged, "Ingress default/targets": fateRejected, "Gateway default/pinned": fateUnmanaged,
			"Service default/follows": fateUnmanaged, "Service default/pinned": fateUnmanaged, "Service default/node-port": fateUnmanaged,
		}
		e.comesTrue(e.accept(want), want)
	})
	e.step("other classes, and only Services of type LoadBalancer", func() {
		e.values["ingressClass"], e.values["loadBalancerClass"] = "edge", "example.com/edge"
		gates(values{"ServiceTypeLoadBalancerOnly": true})
		want := classed(fateUnmanaged).and(fates{
			"Ingress other/elsewhere": fateAsBefore, "Ingress default/targets": fateDeleted,
			"Service default/follows": fateDeleted, "Service default/pinned": fateDeleted, "Service default/node-port": fateDeleted,
		})
		before := e.accept(want)
		assert.Equal(e, "example.com/edge", e.outputs()["loadBalancerClass"])
		// The old class is deleted after the pods roll, so only a later round shows whom they manage.
		e.round++
		e.harmless()
		e.comesTrue(before, want)
		e.settled()
	})
}

func TestAdoptionWithOtherValuesIsAChangeToo(t *testing.T) {
	e := &estate{withAWS: startWithAWS(t), args: values{"adopt": true}}
	old := stack.Required(e.aws.Values())
	maps.Copy(old, values{"replicaCount": 1, "defaultLoadBalancerScheme": "internet-facing"})
	e.helmInstall("helm", old, "--wait")
	e.apply(cluster.Ingress("app", "alb"))
	e.eventually("the address", func() bool { return e.kubectl("get", "ingress/app", "--output=jsonpath={..hostname}") != "" })

	refusal := e.fails(e.tryUp(e.program()), consent)
	e.lists(refusal.Output, e.snapshot(), fates{"Ingress default/app": fateReplaced})
	assert.NotContains(e, strings.Join(ofKubernetes(refusal.Changes()), "\n"), " lbc-")
	e.withEnv("AWSLBC_ALLOW", consent+","+dropped, func() { e.ok(e.preview(e.program())) })

	e.values = values{"defaultLoadBalancerScheme": "internet-facing"}
	assert.NotContains(e, e.ok(e.preview(e.program())).Output, "Ingress default/app")
}
