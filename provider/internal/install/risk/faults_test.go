package risk_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install/risk"
)

func gates(set string) risk.Settings { return install("--feature-gates=" + set) }

// params is the default install with params of this spec.
func params(t *testing.T, spec string) risk.Settings {
	var p risk.Params
	require.NoError(t, yaml.Unmarshal([]byte("{"+spec+"}"), &p))
	return withParams(install(), p)
}

func config(name, spec string) object {
	return custom("LoadBalancerConfiguration", name, "", "spec: {"+spec+"}")
}

func TestFlagsThatStopAnObject(t *testing.T) {
	const managed = "security-groups=sg-1; manage-backend-security-group-rules=true"
	const managedSpec = "securityGroups: [sg-1], manageBackendSecurityGroupRules: true"
	const toAction = alb + ", defaultBackend: {service: {name: act, port: {name: use-annotation}}}"
	const toARN = `actions.act={"forwardConfig":{"targetGroups":[{"targetGroupARN":"arn"}]}}`
	noBackendGroup, web := install("--enable-backend-security-group=false"), backend("web", 30000, "")
	const accelerate = "--feature-gates=GlobalAcceleratorController=true"
	check(t, map[string]prediction{
		"no backend security group, for Ingresses": {install(), noBackendGroup,
			[]object{ingress("managed", alb, managed), ingress("own", alb, "security-groups=sg-1"), ingress("plain", alb, ""),
				ingress("a", alb, "group.name=x; security-groups=sg-1"), ingress("b", alb, "group.name=x; manage-backend-security-group-rules=true")},
			fates{"Ingress managed": risk.Unmanaged, "Ingress a": risk.Unmanaged, "Ingress b": risk.Unmanaged}, "backend security group"},
		"no backend security group, for Services": {install(), noBackendGroup,
			[]object{service("managed", byClass, managed), service("own", byClass, "security-groups=sg-1"),
				service("none", byClass, managed+"; disable-nlb-sg=true")},
			fates{"Service managed": risk.Unmanaged}, "values.enableBackendSecurityGroup"},
		"no backend security group, for Gateways": {install(), noBackendGroup,
			[]object{config("managed", managedSpec), config("none", managedSpec+", disableSecurityGroup: true"),
				config("overrules", "manageBackendSecurityGroupRules: false"),
				custom("GatewayClass", "strict", "", "spec: {parametersRef: {namespace: default, name: overrules}}"),
				gateway("managed", "alb", "c", "managed"), gateway("nlb", "nlb", "c", "none"), gateway("alb", "alb", "c", "none"),
				gateway("overruled", "alb", "strict", "managed")},
			fates{"Gateway managed": risk.Unmanaged, "Gateway alb": risk.Unmanaged}, ""},
		"a missing Service is no longer tolerated": {install(), install("--tolerate-non-existent-backend-service=false"),
			[]object{web, ingress("whole", toWeb, ""), ingress("other/broken", toWeb, ""), ingress("by-arn", toAction, toARN)},
			fates{"Ingress other/broken": risk.Unmanaged}, "its Service web does not exist"},
		"a missing action is no longer tolerated": {install(), install("--tolerate-non-existent-backend-action=false"),
			[]object{ingress("whole", toAction, toARN), ingress("broken", toAction, "group.name=x"), ingress("beside", alb, "group.name=x")},
			fates{"Ingress broken": risk.Unmanaged, "Ingress beside": risk.Unmanaged}, "for default/broken, its action act"},
		"a tag becomes managed externally": {install(accelerate), install(accelerate, "--external-managed-tags=x,owner"),
			[]object{ingress("tagged", alb, "tags=a=b, owner=me"), ingress("other-tags", alb, "tags=a=owner"),
				backend("web", 30000, "tags=owner=me"), ingress("by-backend", toWeb, ""),
				service("tagged", byClass, "additional-resource-tags=owner=me"), service("plain", byClass, ""),
				config("tags", "tags: {owner: me}"), gateway("tagged", "alb", "c", "tags"),
				custom("GlobalAccelerator", "tagged", "aga.k8s.aws/resources", "spec: {tags: {owner: me}}\nstatus: {dnsName: aga.example}")},
			fates{"Ingress tagged": risk.Unmanaged, "Ingress by-backend": risk.Unmanaged, "Service tagged": risk.Unmanaged,
				"Gateway tagged": risk.Unmanaged, "GlobalAccelerator tagged": risk.Unmanaged}, `the tag "owner"`},
	})
}

func TestGatesThatStopOrChangeAnObject(t *testing.T) {
	const toAction = alb + ", defaultBackend: {service: {name: act, port: {name: use-annotation}}}"
	const one, two = `{"forwardConfig":{"targetGroups":[{"targetGroupARN":"a"}]}}`,
		`{"forwardConfig":{"targetGroups":[{"targetGroupARN":"a"},{"targetGroupARN":"b"}]}}`
	const acceptance = "conditions: [{type: Accepted, status: 'True'}]"
	route := func(kind, gateway, backends string) object {
		return custom(kind, gateway, "", "spec: {rules: [{backendRefs: ["+backends+"]}]}\n"+
			"status: {parents: [{parentRef: {name: "+gateway+"}, "+acceptance+"}]}")
	}
	listeners := func(name, gateway string) object {
		return custom("ListenerSet", name, "", "spec: {parentRef: {namespace: default, name: "+gateway+"}}\nstatus: {"+acceptance+"}")
	}
	dns := strings.Replace(byClass, "{nodePort: 30000}", "{port: 53, protocol: TCP, nodePort: 30000}, {port: 53, protocol: UDP}", 1)
	withDNS := []object{service("dns", dns, ""), service("pinned", dns, "enable-tcp-udp-listener=true"), service("web", byClass, "")}
	timeouts := []object{service("own", byClass, "healthcheck-timeout=6"), service("same", byClass, "healthcheck-timeout=10"),
		service("local", byClass+", externalTrafficPolicy: Local", "healthcheck-timeout=6"), service("plain", byClass, "")}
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
		"no weighted target groups": {install(), gates("WeightedTargetGroups=false"),
			[]object{ingress("one", toAction, "actions.act="+one), ingress("two", toAction, "actions.act="+two),
				service("two", byClass, "service.beta.kubernetes.io/actions.TCP-80="+one), service("one", byClass, ""),
				gateway("one", "alb", "c", ""), route("HTTPRoute", "one", "{name: a}"),
				gateway("two", "alb", "c", ""), route("HTTPRoute", "two", "{name: a}, {name: b}"),
				gateway("grpc", "alb", "c", ""), route("GRPCRoute", "grpc", "{name: a}, {name: b}")},
			fates{"Ingress two": risk.Unmanaged, "Service two": risk.Unmanaged, "Gateway two": risk.Unmanaged, "Gateway grpc": risk.Unmanaged},
			"several target groups"},
		"a failure at the listeners does not save a load balancer": {install(), install(public, "--feature-gates=WeightedTargetGroups=false"),
			[]object{ingress("two", toAction, "actions.act="+two)}, fates{"Ingress two": risk.Replaced}, ""},
		"TCP and UDP come together": {install(), gates("EnableTCPUDPListener=true"), withDNS,
			fates{"Service dns": risk.TargetGroupsReplaced}, "its port 53 becomes TCP_UDP"},
		"TCP and UDP come apart": {gates("EnableTCPUDPListener=true"), install(), withDNS,
			fates{"Service dns": risk.TargetGroupsReplaced}, "its port 53 serves TCP alone"},
		"no advanced health checks": {install(), gates("NLBHealthCheckAdvancedConfig=false"), timeouts,
			fates{"Service own": risk.TargetGroupsReplaced}, "becomes 10 seconds"},
		"advanced health checks come in place": {gates("NLBHealthCheckAdvancedConfig=false"), install(), timeouts, fates{}, ""},
		"no created certificates": {gates("EnableCertificateManagement=true"), install(),
			[]object{ingress("created", alb, "create-acm-cert=true; ssl-redirect=443"),
				ingress("given", alb, "create-acm-cert=true; ssl-redirect=443; certificate-arn=arn")},
			fates{"Ingress created": risk.Unmanaged}, "no HTTPS listener"},
		"the accelerators' gate under its older name": {at("2.16.0", gates("AGAController=true")), at("2.17.0", install()),
			[]object{accelerator}, fates{"GlobalAccelerator a": risk.Unmanaged}, ""},
	})
}

func TestParamsThatSplitAGroup(t *testing.T) {
	const secure = `listen-ports=[{"HTTPS":443}]`
	// Each case is params, an annotation that is at odds with them, and what the report calls the topic.
	for _, c := range [][3]string{
		{"loadBalancerName: a", "load-balancer-name=b", "the load balancer's name"},
		{"ipAddressType: dualstack", "ip-address-type=ipv4", "the IP address type"},
		{"sslRedirectPort: '8443'", "ssl-redirect=443", "the port to redirect to"},
		{"subnets: {ids: [subnet-1]}", "subnets=subnet-1", "the subnets"},
		{"tags: [{key: team, value: a}]", "tags=team=b", "the tag team"},
		{"inboundCIDRs: [10.0.0.0/8]", "inbound-cidrs=10.1.0.0/16", "the inbound CIDRs of port 443"},
		{"prefixListsIDs: [pl-1]", "security-group-prefix-lists=pl-2", "the prefix lists of port 443"},
		{"PrefixListsIDs: [pl-1]", "security-group-prefix-lists=pl-2", "the prefix lists of port 443"},
		{"sslPolicy: a", "ssl-policy=b", "the SSL policy of port 443"},
		{"wafv2AclArn: a", "wafv2-acl-arn=b", "the ARN of the web ACL"},
		{"wafv2AclName: a", "wafv2-acl-name=b", "the name of the web ACL"},
	} {
		// A class that is named by annotation brings no params.
		group := []object{ingress("a", alb, "group.name=x; "+secure), ingress("b", "", annotation+"; group.name=x; "+secure+"; "+c[1]),
			ingress("overruled", alb, `listen-ports=[{"HTTPS":443},{"HTTPS":8443}]; `+c[1])}
		check(t, map[string]prediction{
			c[0]: {install(), params(t, c[0]), group, fates{"Ingress a": risk.Unmanaged, "Ingress b": risk.Unmanaged}, "disagree on " + c[2]},
		})
	}
}

func TestParamsThatHeldAGroupTogether(t *testing.T) {
	for spec, name := range map[string]string{
		"loadBalancerAttributes: [{key: k, value: v}]":                            "load-balancer-attributes=k",
		"listeners: [{protocol: HTTP, port: 80, listenerAttributes: [{key: k}]}]": "listener-attributes.HTTP-80=k",
		"minimumLoadBalancerCapacity: {capacityUnits: 0}":                         "minimum-load-balancer-capacity=CapacityUnits",
		"ipamConfiguration: {ipv4IPAMPoolId: pool}":                               "ipam-ipv4-pool-id=pool",
	} {
		group := []object{ingress("a", alb, "group.name=x; "+name+"=1"), ingress("b", alb, "group.name=x; "+name+"=2")}
		check(t, map[string]prediction{
			spec: {params(t, spec), install(), group, fates{"Ingress a": risk.Unmanaged, "Ingress b": risk.Unmanaged}, "disagree"},
		})
	}
}

func TestOtherParams(t *testing.T) {
	pair := func(first, second string) []object {
		return []object{ingress("a", alb, "group.name=x; "+first), ingress("b", "", annotation+"; group.name=x; "+second)}
	}
	external := func(s risk.Settings) risk.Settings {
		s.Flags["external-managed-tags"] = "owner"
		return s
	}
	const tagged = "tags: [{key: owner, value: me}]"
	alone := []object{ingress("a", alb, "")}
	check(t, map[string]prediction{
		"tags that meet no others":         {install(), params(t, tagged), pair("tags=owner=you", "tags=team=a"), fates{}, ""},
		"a tag that is managed externally": {external(install()), external(params(t, tagged)), alone, fates{"Ingress a": risk.Unmanaged}, "owner"},
		"a name renames nothing":           {install(), params(t, "loadBalancerName: a"), alone, fates{}, ""},
		"a name that is too long": {install(), params(t, "loadBalancerName: "+strings.Repeat("a", 33)), alone,
			fates{"Ingress a": risk.Unmanaged}, "longer than 32"},
		"the same networks, spelt otherwise": {install(), params(t, "inboundCIDRs: [10.0.0.0/8, 192.168.0.0/16]"),
			pair("", "inbound-cidrs=192.168.0.1/16, 10.0.0.0/8"), fates{}, ""},
		"other networks on another port": {install(), params(t, "inboundCIDRs: [10.0.0.0/8]"),
			pair("", `inbound-cidrs=0.0.0.0/0; listen-ports=[{"HTTP":8080}]`), fates{}, ""},
		"a redirect needs an HTTPS listener": {install(), params(t, "sslRedirectPort: '443'"),
			[]object{ingress("plain", alb, ""), ingress("secure", alb, "certificate-arn=arn")}, fates{"Ingress plain": risk.Unmanaged}, "port 443"},
		"the certificate that gave it one goes": {params(t, "certificateArn: [arn]"), install(),
			[]object{ingress("a", alb, "ssl-redirect=443")}, fates{"Ingress a": risk.Unmanaged}, "no HTTPS listener"},
		"an upgrade starts to read the redirect": {at("2.13.0", params(t, "sslRedirectPort: '443'")), params(t, "sslRedirectPort: '443'"),
			alone, fates{"Ingress a": risk.Unmanaged}, ""},
		"IPv6 backends lose the dual stack": {params(t, "ipAddressType: dualstack"), install(),
			[]object{backend("web", 30000, "").with("spec: {", "spec: {ipFamilies: [IPv6], "), ingress("a", toWeb, ""),
				ingress("pinned", toWeb, "ip-address-type=dualstack"), ingress("no-backend", alb, "")},
			fates{"Ingress a": risk.Unmanaged}, "dual-stack"},
	})
}
