package risk_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/impact/risk"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
)

const (
	public     = "--default-load-balancer-scheme=internet-facing"
	ipTargets  = "--default-target-type=ip"
	annotation = "kubernetes.io/ingress.class=alb"
)

type fates = map[string]risk.Fate

type prediction struct {
	before, after risk.Settings
	objects       []object
	want          fates
	// because is in the report.
	because string
}

func check(t *testing.T, cases map[string]prediction) { checkWith(t, risk.Serving, cases) }

func checkWith(t *testing.T, pods risk.Pods, cases map[string]prediction) {
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			for range 2 {
				r, got := reportOf(t, risk.Compare(c.before, pods, c.after, clusterName), c.objects...), fates{}
				for _, f := range r.Findings {
					got[f.Kind+" "+strings.TrimPrefix(f.Name, "default/")] = f.Fate
				}
				assert.Equal(t, c.want, got, r.String())
				assert.Contains(t, r.String(), c.because)
				slices.Reverse(c.objects)
			}
		})
	}
}

func TestSchemesAndGroups(t *testing.T) {
	internal, shared := risk.Params{Scheme: "internal"}, risk.Params{Group: risk.Named{Name: "shared"}}
	check(t, map[string]prediction{
		"the default reaches only Ingresses that name no scheme": {install(), install(public),
			[]object{ingress("follows", alb, ""), ingress("pinned", alb, "scheme=internal"), service("nlb", byClass, "")},
			fates{"Ingress follows": risk.Replaced}, "its scheme becomes internet-facing"},
		"one member pins the scheme for its group": {install(), install(public),
			[]object{ingress("a", alb, "group.name=x"), ingress("b", alb, "group.name=x; scheme=internal"), ingress("c", alb, "group.name=y")},
			fates{"Ingress c": risk.Replaced}, ""},
		"params pin it, but not for a class named by annotation": {withParams(install(), internal), withParams(install(public), internal),
			[]object{ingress("classed", alb, ""), ingress("annotated", alb, annotation)},
			fates{"Ingress annotated": risk.Replaced}, ""},
		"params win over the annotation": {install(), withParams(install(), internal),
			[]object{ingress("same", alb, ""), ingress("public", alb, "scheme=internet-facing")},
			fates{"Ingress public": risk.Replaced}, "IngressClass alb or its IngressClassParams change"},
		"a frontend NLB follows the default, not its ALB": {install(), install(public),
			[]object{ingress("a", alb, "scheme=internal; enable-frontend-nlb=true"),
				ingress("b", alb, "scheme=internal; enable-frontend-nlb=true; frontend-nlb-scheme=internal")},
			fates{"Ingress a": risk.Replaced}, "frontend NLB"},
		"a scheme that moves from params to a flag is missing in between": {withParams(install(), risk.Params{Scheme: "internet-facing"}), install(public),
			[]object{ingress("a", alb, "")}, fates{"Ingress a": risk.Replaced}, "until the pods have rolled"},
		"a scheme that moves from a flag to params never is": {install(public), withParams(install(), risk.Params{Scheme: "internet-facing"}),
			[]object{ingress("a", alb, "")}, fates{}, ""},
		"a group in params moves all who are not in it": {install(), withParams(install(), shared),
			[]object{ingress("alone", alb, ""), ingress("in", alb, "group.name=shared"), ingress("out", alb, "group.name=x")},
			fates{"Ingress alone": risk.Replaced, "Ingress out": risk.Replaced}, "its group changes"},
		"a newcomer brings its scheme to the group": {install(), withParams(install(), shared),
			[]object{ingress("new", alb, "scheme=internet-facing"), ingress("old", "", annotation+"; group.name=shared")},
			fates{"Ingress new": risk.Replaced, "Ingress old": risk.Replaced}, ""},
		"schemes that come to conflict replace nothing": {install(), withParams(install(), risk.Params{Scheme: "internet-facing"}),
			[]object{ingress("a", alb, "group.name=x"), ingress("b", "", annotation+"; group.name=x; scheme=internal")},
			fates{}, ""},
		"those with nothing to lose are left out": {install(), install(public),
			[]object{
				ingress("new", alb, "").with("{hostname: lb.example}", ""),
				ingress("nginx", "", "kubernetes.io/ingress.class=nginx").with("ingress.k8s.aws/resources", ""),
				ingress("second-install", "", "kubernetes.io/ingress.class=edge"),
				ingress("going", alb, "").with("name: going", "name: going, deletionTimestamp: '2026-01-01T00:00:00Z'"),
			}, fates{}, ""},
	})
}

func TestTargetTypes(t *testing.T) {
	const forward = `actions.split={"type":"forward","forwardConfig":{"targetGroups":[{"serviceName":"web"}]}}`
	const toAction = alb + ", defaultBackend: {service: {name: split, port: {name: use-annotation}}}"
	web, byIP := backend("web", 30000, ""), risk.Params{TargetType: "ip"}
	check(t, map[string]prediction{
		"the default reaches those with a target group that name no type": {install(), install(ipTargets),
			[]object{web, ingress("follows", toWeb, ""), ingress("action", toAction, forward), ingress("pinned", toWeb, "target-type=instance"),
				ingress("fixed", toAction, `actions.split={"type":"fixed-response"}`), ingress("other/no-service", toWeb, "")},
			fates{"Ingress follows": risk.TargetGroupsReplaced, "Ingress action": risk.TargetGroupsReplaced}, "its target type becomes ip"},
		"the backend can name it": {install(), install(ipTargets),
			[]object{backend("web", 30000, "target-type=instance"), ingress("a", toWeb, "")}, fates{}, ""},
		"Services follow it unless they name one": {install(), install(ipTargets),
			[]object{service("follows", byClass, ""), service("pinned", byClass, "nlb-target-type=instance"), service("legacy", byClass, "type=nlb-ip")},
			fates{"Service follows": risk.TargetGroupsReplaced}, ""},
		"a member changes to a type that another member already has": {install(), install(ipTargets),
			[]object{web, ingress("a", toWeb, "group.name=x; target-type=ip"), ingress("b", toWeb, "group.name=x"),
				generated("ingress", "group:x", "web", "ip", ""), generated("ingress", "group:x", "web", "instance", "")},
			fates{"Ingress b": risk.TargetGroupsReplaced}, ""},
		"an upgrade starts to read the type in params": {at("2.12.0", withParams(install(), byIP)), withParams(install(), byIP),
			[]object{web, ingress("a", toWeb, "target-type=instance")}, fates{"Ingress a": risk.TargetGroupsReplaced}, "reads targetType"},
	})
}

func TestLosingTheController(t *testing.T) {
	edge := withClasses(install("--ingress-class=edge"), map[string]risk.Class{"edge": {ALB: true}})
	asDefault := func(name string) risk.Settings {
		return withClasses(install("--ingress-class="+name), map[string]risk.Class{name: {ALB: true, Default: true}})
	}
	onlyTeam := risk.Params{NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"team": "a"}}}
	binding := custom("TargetGroupBinding", "other/own", "elbv2.k8s.aws/resources", "spec: {targetGroupARN: arn}")
	accelerator := custom("GlobalAccelerator", "other/global", "aga.k8s.aws/resources", "status: {dnsName: aga.example}")
	const accelerate, watch = "--feature-gates=GlobalAcceleratorController=true", "--watch-namespace=default"
	check(t, map[string]prediction{
		"a renamed class": {install(), edge, []object{ingress("classed", alb, ""), ingress("annotated", "", annotation)},
			fates{"Ingress classed": risk.Unmanaged, "Ingress annotated": risk.Deleted}, "IngressClass alb does not exist"},
		"a renamed class splits a group": {install(), edge,
			[]object{ingress("classed", alb, "group.name=x"), ingress("annotated", "", annotation+"; group.name=x")},
			fates{"Ingress classed": risk.Unmanaged, "Ingress annotated": risk.Deleted}, "its rules are removed"},
		"a member whose class is deleted stops its group": {install(), withClasses(install(), nil),
			[]object{ingress("classed", alb, "group.name=x"), ingress("annotated", "", annotation+"; group.name=x")},
			fates{"Ingress classed": risk.Unmanaged, "Ingress annotated": risk.Unmanaged}, "another Ingress in its group"},
		"taking over a second install's class applies this scheme": {install(public), install(public, "--ingress-class=edge"),
			[]object{internalIngress("a", "", "kubernetes.io/ingress.class=edge")}, fates{"Ingress a": risk.Replaced}, ""},
		"a renamed default class keeps those that name none": {asDefault("alb"), asDefault("edge"), []object{ingress("a", "", "")}, fates{}, ""},
		"the class stops being the default": {asDefault("alb"), install(), []object{ingress("none", "", ""), ingress("classed", alb, "")},
			fates{"Ingress none": risk.Deleted}, "none is the default"},
		"an empty class flag served those that name none": {install("--ingress-class="), install(),
			[]object{ingress("none", "", ""), ingress("annotated", "", annotation)}, fates{"Ingress none": risk.Deleted}, ""},
		"params that the class names are deleted": {withParams(install(), risk.Params{}), withClasses(install(), map[string]risk.Class{"alb": {ALB: true, Params: "alb"}}),
			[]object{ingress("a", alb, "")}, fates{"Ingress a": risk.Unmanaged}, "params that do not exist"},
		"a namespace selector": {install(), withParams(install(), onlyTeam),
			[]object{{"Namespace", "metadata: {name: team, labels: {team: a}}"}, ingress("team/in", alb, ""), ingress("out", alb, "")},
			fates{"Ingress out": risk.Unmanaged}, "namespaceSelector"},
		"watchNamespace reaches every kind": {install(accelerate), install(accelerate, watch),
			[]object{ingress("in", alb, ""), ingress("other/a", alb, ""), service("other/a", byClass, ""), gateway("other/a", "nlb", "c", ""),
				binding, gatewayBinding("a", "web", "ip").with("namespace: default", "namespace: other"), accelerator},
			fates{"Ingress other/a": risk.Unmanaged, "Service other/a": risk.Unmanaged, "Gateway other/a": risk.Unmanaged,
				"TargetGroupBinding other/own": risk.Unmanaged, "GlobalAccelerator other/global": risk.Unmanaged}, ""},
		"watchNamespace splits a group": {install(), install(watch),
			[]object{ingress("in", alb, "group.name=x"), ingress("other/out", alb, "group.name=x; scheme=internet-facing")},
			fates{"Ingress in": risk.Replaced, "Ingress other/out": risk.Deleted}, "its rules are removed"},
		"watching more takes a second install's load balancers": {install(watch), install(),
			[]object{ingress("other/theirs", "", "kubernetes.io/ingress.class=edge"), ingress("other/ours", alb, "")},
			fates{"Ingress other/theirs": risk.Deleted}, ""},
		"another load balancer class": {install(), install("--load-balancer-class=example.com/nlb"),
			[]object{service("classed", byClass, ""), service("annotated", "type: LoadBalancer", "type=nlb-ip"),
				service("protected", byClass, "attributes=a=b, deletion_protection.enabled=true")},
			fates{"Service classed": risk.Deleted, "Service protected": risk.Unmanaged}, "deletion protection"},
		"no Service controller": {install(), install("--feature-gates=EnableServiceController=false"),
			[]object{service("a", byClass, ""), ingress("a", alb, "")}, fates{"Service a": risk.Unmanaged}, ""},
		"only Services of type LoadBalancer": {install(), install("--feature-gates=ServiceTypeLoadBalancerOnly=true"),
			[]object{service("a", byClass, ""), service("b", "type: NodePort", "type=nlb-ip").with("{hostname: lb.example}", "")},
			fates{"Service b": risk.Deleted}, "(no address)"},
		"no accelerators": {install(accelerate), install(), []object{accelerator}, fates{"GlobalAccelerator other/global": risk.Unmanaged}, ""},
	})
}

func TestGateways(t *testing.T) {
	class := custom("GatewayClass", "configured", "", "spec: {parametersRef: {namespace: other, name: internal}}").clusterScoped()
	internal := func(name string) object {
		return custom("LoadBalancerConfiguration", name, "", "spec: {scheme: internal}")
	}
	check(t, map[string]prediction{
		"either configuration pins the scheme": {install(), install(public),
			[]object{class, internal("other/internal"), internal("own"),
				gateway("follows", "nlb", "plain", ""), gateway("by-class", "alb", "configured", ""), gateway("by-own", "alb", "plain", "own")},
			fates{"Gateway follows": risk.Replaced}, ""},
		"configurations pin the target type": {install(), install(ipTargets),
			[]object{
				gateway("follows", "alb", "plain", ""), gatewayBinding("follows", "web", "instance"),
				gateway("by-route", "alb", "plain", ""), gatewayBinding("by-route", "routed", "ip"),
				custom("TargetGroupConfiguration", "c", "", "spec: {targetReference: {name: routed}, routeConfigurations: [{targetGroupProps: {targetType: ip}}]}"),
				gateway("by-service", "alb", "plain", ""), gatewayBinding("by-service", "pinned", "instance"),
				custom("TargetGroupConfiguration", "a", "", "spec: {targetReference: {name: pinned}, defaultConfiguration: {targetType: instance}}"),
				gateway("by-default", "alb", "plain", "own"), gatewayBinding("by-default", "web", "instance"),
				custom("LoadBalancerConfiguration", "own", "", "spec: {defaultTargetGroupConfiguration: {name: b}}"),
				custom("TargetGroupConfiguration", "b", "", "spec: {defaultConfiguration: {targetType: instance}}"),
			}, fates{"Gateway follows": risk.TargetGroupsReplaced}, ""},
		"a gate reaches its own kind": {install(), install("--feature-gates=NLBGatewayAPI=false"),
			[]object{gateway("a", "alb", "c", ""), gateway("b", "nlb", "c", "")}, fates{"Gateway b": risk.Unmanaged}, ""},
		"an older controller has them off by default": {install(), at("3.1.0", install()),
			[]object{gateway("a", "alb", "c", "")}, fates{"Gateway a": risk.Unmanaged}, "ALBGatewayAPI"},
		"the class's configuration is no longer watched": {install(), install("--watch-namespace=default"),
			[]object{class, internal("other/internal"), gateway("a", "alb", "configured", ""), gateway("b", "alb", "plain", "")},
			fates{"Gateway a": risk.Unmanaged}, ""},
	})
}

func TestFeatureGatesThatCauseALoss(t *testing.T) {
	const acceptance = "conditions: [{type: Accepted, status: 'True'}]"
	listeners := func(name, gateway string) object {
		return custom("ListenerSet", name, "", "spec: {parentRef: {namespace: default, name: "+gateway+"}}\nstatus: {"+acceptance+"}")
	}
	dns := strings.Replace(byClass, "{nodePort: 30000}", "{port: 53, protocol: TCP, nodePort: 30000}, {port: 53, protocol: UDP}", 1)
	withDNS := []object{service("dns", dns, ""), service("pinned", dns, "enable-tcp-udp-listener=true"), service("web", byClass, "")}
	timeouts := []object{service("own", byClass, "healthcheck-timeout=6"), service("plain", byClass, "")}
	accelerator := custom("GlobalAccelerator", "a", "aga.k8s.aws/resources", "status: {dnsName: aga.example}")
	check(t, map[string]prediction{
		"no ListenerSets": {install(), gates("GatewayListenerSet=false"),
			[]object{gateway("g", "alb", "c", ""), listeners("other/extra", "g"), listeners("refused", "g").with("'True'", "'False'"),
				listeners("of-another-controller", "istio")},
			fates{"ListenerSet other/extra": risk.Deleted}, "removed from the load balancer of Gateway default/g"},
		"a ListenerSet stays on a Gateway that is left alone": {install(), gates("GatewayListenerSet=false,ALBGatewayAPI=false"),
			[]object{gateway("g", "alb", "c", ""), listeners("extra", "g")}, fates{"Gateway g": risk.Unmanaged}, ""},
		"a ListenerSet is no longer watched": {install(), install("--watch-namespace=default"),
			[]object{gateway("g", "alb", "c", ""), listeners("other/out", "g"), listeners("in", "g")},
			fates{"ListenerSet other/out": risk.Deleted}, ""},
		"a ListenerSet that was dropped earlier is not listed again": {
			gates("GatewayListenerSet=false"), gates("GatewayListenerSet=false,NLBGatewayAPI=false"),
			[]object{gateway("g", "alb", "c", ""), listeners("extra", "g")}, fates{}, ""},
		"TCP and UDP come together": {install(), gates("EnableTCPUDPListener=true"), withDNS,
			fates{"Service dns": risk.TargetGroupsReplaced}, "TCP and UDP on one port"},
		"TCP and UDP come apart": {gates("EnableTCPUDPListener=true"), install(), withDNS,
			fates{"Service dns": risk.TargetGroupsReplaced}, "TCP and UDP on one port"},
		"no advanced health checks": {install(), gates("NLBHealthCheckAdvancedConfig=false"), timeouts,
			fates{"Service own": risk.TargetGroupsReplaced}, "returns to the default"},
		"advanced health checks come in place": {gates("NLBHealthCheckAdvancedConfig=false"), install(), timeouts, fates{}, ""},
		"the accelerators' gate under its older name": {at("2.16.0", gates("AGAController=true")), at("2.17.0", install()),
			[]object{accelerator}, fates{"GlobalAccelerator a": risk.Unmanaged}, ""},
	})
}

func TestARejectionHidesNoLoss(t *testing.T) {
	const noIP = "--feature-gates=EnableIPTargetType=false"
	web, conflicting := backend("web", 30000, ""), withParams(install(), risk.Params{Scheme: "internet-facing"})
	check(t, map[string]prediction{
		"an object that the new pods reject is still listed": {install(), install(public, noIP),
			[]object{web, ingress("a", toWeb, "target-type=ip")}, fates{"Ingress a": risk.Replaced}, ""},
		"the old pods rejected an object, so it never got their scheme": {install(public, noIP), install(public, "--watch-namespace=default"),
			[]object{web, internalIngress("a", toWeb, "target-type=ip")}, fates{"Ingress a": risk.Replaced}, ""},
		"the old pods rejected an object, so it never got their target type": {install(ipTargets, noIP), install(ipTargets, "--watch-namespace=default"),
			[]object{web, ingress("a", toWeb, ""), generated("ingress", "a", "web", "instance", "")}, fates{"Ingress a": risk.TargetGroupsReplaced}, ""},
		"a conflict of schemes ends": {conflicting, install(),
			[]object{ingress("a", alb, "group.name=x").at(named("group", "x", clusterName, lbc.InternetFacing)),
				ingress("b", "", annotation+"; group.name=x; scheme=internal").with("{hostname: lb.example}", "")}, fates{"Ingress a": risk.Replaced}, ""},
	})
}
