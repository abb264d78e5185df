package risk_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/impact/risk"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
)

const inOregon = "-1234567890.us-west-2.elb.amazonaws.com"

// named returns the host name of a load balancer that the controller named. It has no "internal-",
// so that only the hash tells the scheme. The end-to-end tests compare the hash with the real controller's.
func named(kind, name, cluster, scheme string) string {
	stack := lbc.Stack{Kind: kind, Namespace: "default", Name: name}
	if kind == "group" {
		stack = lbc.Stack{Kind: "Ingress", Name: name}
	}
	return stack.GeneratedName(cluster, "", scheme) + inOregon
}

func internalIngress(name, spec, annotations string) object {
	return ingress(name, spec, annotations).at(named("Ingress", name, clusterName, lbc.Internal))
}

// nothing is the settings of a cluster that has no controller.
func nothing() risk.Settings { return risk.New("", nil, nil, nil) }

func TestAnotherPlace(t *testing.T) {
	in := func(vpc string) risk.Settings { return install("--aws-vpc-id=" + vpc) }
	bound := []object{ingress("a", alb, ""), generated("ingress", "a", "web", "instance", "vpc-1")}
	lost := fates{"Ingress a": risk.Unmanaged}
	regional := []object{ingress("a", alb, "").at("a" + inOregon), service("a", byClass, "").at("a-0f1e.elb.eu-west-1.amazonaws.com")}
	check(t, map[string]prediction{
		"another VPC reaches every load balancer": {in("vpc-1"), in("vpc-2"),
			[]object{ingress("a", alb, ""), service("a", byClass, ""), gateway("a", "alb", "c", "")},
			fates{"Ingress a": risk.Unmanaged, "Service a": risk.Unmanaged, "Gateway a": risk.Unmanaged}, `vpcId: "vpc-1" becomes "vpc-2"`},
		"and saves it from being replaced":        {in("vpc-1"), install("--aws-vpc-id=vpc-2", public), bound, lost, "is in vpc-1"},
		"a VPC is set, and nothing shows another": {install(), in("vpc-2"), []object{ingress("a", alb, "")}, fates{}, ""},
		"the right VPC is set":                    {install(), in("vpc-1"), bound, fates{}, ""},
		"a wrong VPC is set":                      {install(), in("vpc-2"), bound, lost, "the controller looks in vpc-2"},
		"the VPC is left to the node":             {in("vpc-1"), install(), bound, fates{}, ""},
		"back to the right VPC, which one object's binding shows for all": {in("vpc-2"), in("vpc-1"),
			append([]object{ingress("unbound", alb, "")}, bound...), fates{}, ""},
		"from one wrong VPC to another":            {in("vpc-2"), in("vpc-3"), bound, lost, ""},
		"what was lost before is not listed again": {in("vpc-2"), install("--aws-vpc-id=vpc-2", ipTargets), bound, fates{}, ""},
		"back to the right VPC with another scheme": {install("--aws-vpc-id=vpc-2", public), install("--aws-vpc-id=vpc-1", public),
			[]object{internalIngress("a", alb, ""), generated("ingress", "a", "web", "instance", "vpc-1")}, fates{"Ingress a": risk.Replaced}, ""},
		"a region is set": {install(), install("--aws-region=us-west-2"), regional,
			fates{"Service a": risk.Unmanaged}, "is in eu-west-1, and the controller looks in us-west-2"},
		"back to the right region": {install("--aws-region=us-west-2"), install("--aws-region=eu-west-1"), regional, lost, ""},
	})
}

func TestWithNoController(t *testing.T) {
	web := backend("web", 30000, "")
	estate := []object{
		web, internalIngress("a", toWeb, ""), generated("ingress", "a", "web", "instance", "vpc-1"),
		ingress("member", toWeb, "group.name=x").at(named("group", "x", clusterName, lbc.Internal)),
		generated("ingress", "group:x", "web", "instance", "vpc-1"),
		service("a", byClass, "").at(named("Service", "a", clusterName, lbc.Internal)), generated("service", "a", "a", "instance", "vpc-1"),
		gateway("a", "alb", "c", "").at(named("Gateway", "a", clusterName, lbc.Internal)),
		gatewayBinding("a", "web", "instance").with("spec: {", "spec: {vpcID: vpc-1, "),
	}
	all := func(fate risk.Fate) fates {
		return fates{"Ingress a": fate, "Ingress member": fate, "Service a": fate, "Gateway a": fate}
	}
	stray := func(name string) string { return named("Ingress", name, "another", lbc.Internal) }
	publicGateway := gateway("a", "alb", "c", "own").at(named("Gateway", "a", clusterName, lbc.InternetFacing))
	classed := custom("GatewayClass", "c", "", "spec: {parametersRef: {namespace: default, name: of-class}}").clusterScoped()
	checkWith(t, risk.Absent, map[string]prediction{
		"the same settings": {nothing(), install("--aws-vpc-id=vpc-1", "--aws-region=us-west-2"), estate, fates{}, ""},
		"the same settings, which are not the defaults": {nothing(), install(public, ipTargets, "--feature-gates=EnableTCPUDPListener=true"),
			[]object{web, ingress("a", toWeb, "").at(named("Ingress", "a", clusterName, lbc.InternetFacing)),
				generated("ingress", "a", "web", "ip", ""), ingress("unproven", toWeb, ""),
				service("dns", "type: LoadBalancer, ports: [{port: 53, protocol: TCP}, {port: 53, protocol: UDP}]", "")}, fates{}, ""},
		"another scheme": {nothing(), install(public), estate,
			fates{"Ingress a": risk.Replaced, "Ingress member": risk.Replaced, "Gateway a": risk.Replaced}, "its scheme becomes internet-facing"},
		"another target type":            {nothing(), install(ipTargets), estate, all(risk.TargetGroupsReplaced), ""},
		"another VPC":                    {nothing(), install("--aws-vpc-id=vpc-2"), estate, all(risk.Unmanaged), ""},
		"another region":                 {nothing(), install("--aws-region=eu-west-1"), estate, all(risk.Unmanaged), ""},
		"objects that it will not touch": {nothing(), install(public, "--watch-namespace=other", "--aws-vpc-id=vpc-2"), estate, fates{}, ""},
		"another group": {nothing(), withParams(install(), risk.Params{Group: risk.Named{Name: "x"}}), estate,
			fates{"Ingress a": risk.Replaced}, "its group changes"},
		"other classes": {nothing(), install("--ingress-class=edge", "--load-balancer-class=x"),
			[]object{ingress("a", "", annotation), service("a", byClass, "")}, fates{"Ingress a": risk.Deleted, "Service a": risk.Deleted}, ""},
		"a chosen name shows its scheme only by the prefix": {nothing(), install(public),
			[]object{ingress("prefixed", alb, "").at("internal-shop" + inOregon), ingress("bare", alb, "").at("shop" + inOregon)},
			fates{"Ingress prefixed": risk.Replaced}, ""},
		"and the lack of the prefix proves nothing": {nothing(), install(), []object{ingress("bare", alb, "").at("shop" + inOregon)}, fates{}, ""},
		"another cluster name": {nothing(), install(),
			[]object{ingress("a", alb, "").at("internal-" + stray("a")), ingress("unserved", "ingressClassName: gone", "").at(stray("unserved")),
				ingress("chosen", alb, "load-balancer-name="+lbc.ParseAddress(stray("chosen")).Name).at(stray("chosen"))},
			fates{"Ingress a": risk.Replaced}, `another cluster name than "demo"`},
		"a Service asks for another scheme than its NLB has": {nothing(), install(),
			[]object{service("a", byClass, "scheme=internet-facing").at(named("Service", "a", clusterName, lbc.Internal)),
				service("b", byClass, "internal=true").at(named("Service", "b", clusterName, lbc.Internal))}, fates{"Service a": risk.Replaced}, ""},
		"two members give one Service two target types": {nothing(), install(),
			[]object{web, ingress("a", toWeb, "group.name=x; target-type=ip"), ingress("b", toWeb, "group.name=x"),
				generated("ingress", "group:x", "web", "ip", ""), generated("ingress", "group:x", "web", "instance", "")}, fates{}, ""},
		"a route's configuration explains a target type": {nothing(), install(),
			[]object{web, gateway("a", "alb", "c", ""), gatewayBinding("a", "web", "ip"), custom("TargetGroupConfiguration", "a", "",
				"spec: {targetReference: {name: web}, routeConfigurations: [{targetGroupProps: {targetType: ip}}]}")}, fates{}, ""},
		"the class's scheme wins": {nothing(), install(),
			[]object{publicGateway, classed, config("of-class", "scheme: internet-facing"), config("own", "scheme: internal")}, fates{}, ""},
		"unless it prefers the Gateway's": {nothing(), install(),
			[]object{publicGateway, classed, config("own", "scheme: internet-facing"),
				config("of-class", "scheme: internal, mergingMode: prefer-gateway")}, fates{}, ""},
		"a Gateway whose configuration is gone is not touched": {nothing(), install(), []object{publicGateway}, fates{}, ""},
	})
}

func TestWithPodsThatDoNotServe(t *testing.T) {
	internal := []object{internalIngress("a", alb, "")}
	checkWith(t, risk.Idle, map[string]prediction{
		"a change that never took effect is still to come": {install(public), install(public), internal, fates{"Ingress a": risk.Replaced}, ""},
		"and taking it back loses nothing":                 {install(public), install(), internal, fates{}, ""},
		"the same for a class": {install("--ingress-class=edge"), install("--ingress-class=edge"),
			[]object{ingress("a", "", annotation)}, fates{"Ingress a": risk.Deleted}, ""},
		"their flags stand in where the objects are silent": {install(), install(public),
			[]object{ingress("a", alb, "")}, fates{"Ingress a": risk.Replaced}, ""},
		"an object that they would have served is given up": {install(), install("--watch-namespace=other"), internal,
			fates{"Ingress a": risk.Unmanaged}, ""},
		"a scheme can move from params to a flag at once": {withParams(install(), risk.Params{Scheme: "internet-facing"}), install(public),
			[]object{ingress("a", alb, "")}, fates{}, ""},
	})
}

func TestWithPodsThatLeaveAnObjectAlone(t *testing.T) {
	check(t, map[string]prediction{
		"watching more reaches an orphaned internal ALB": {install(public, "--watch-namespace=other"), install(public),
			[]object{internalIngress("a", alb, ""), internalIngress("pinned", alb, "scheme=internal")}, fates{"Ingress a": risk.Replaced}, ""},
		"a missing class comes back": {withClasses(install(ipTargets), nil), install(ipTargets),
			[]object{backend("web", 30000, ""), internalIngress("a", toWeb, ""), generated("ingress", "a", "web", "instance", "")},
			fates{"Ingress a": risk.TargetGroupsReplaced}, ""},
	})
}

func TestAReportWithNoKnownChangeSaysWhy(t *testing.T) {
	r := reportOf(t, risk.Compare(nothing(), risk.Absent, install(public), clusterName), ingress("a", alb, "").at("internal-a"+inOregon))
	assert.Equal(t, `this update affects load balancers:
  Ingress default/a (internal-a-1234567890.us-west-2.elb.amazonaws.com): replaced, because its scheme becomes internet-facing
what changes:
  a controller starts where none is running, and applies its settings to the load balancers that exist`, r.String())
}
