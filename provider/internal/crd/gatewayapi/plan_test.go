package gatewayapi

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
)

func definition(apiGroup, kind, bundle, channel string, served ...string) (crd CRD) {
	crd.Name = strings.ToLower(kind) + "s." + apiGroup
	crd.Annotations = map[string]string{group + "/bundle-version": bundle, group + "/channel": channel}
	crd.Spec.Group, crd.Spec.Names.Kind, crd.Status.StoredVersions = apiGroup, kind, served[:1]
	for _, version := range served {
		crd.Spec.Versions = append(crd.Spec.Versions, CRDVersion{version, true})
	}
	return crd
}

// cluster15 has what controller 3.4 needs.
func cluster15() (crds []CRD) {
	for _, kind := range []string{"Gateway", "GatewayClass", "HTTPRoute", "GRPCRoute", "TLSRoute"} {
		crds = append(crds, definition(group, kind, "v1.5.0", experimental, "v1"))
	}
	for _, kind := range []string{"ListenerRuleConfiguration", "LoadBalancerConfiguration", "TargetGroupConfiguration"} {
		crds = append(crds, definition(lbc.GatewayAWSGroup, kind, "", "", "v1", "v1beta1"))
	}
	return append(crds, definition(group, "ReferenceGrant", "v1.5.0", experimental, "v1beta1", "v1"),
		definition(group, "TCPRoute", "v1.5.0", experimental, "v1alpha2"), definition(group, "UDPRoute", "v1.5.0", experimental, "v1alpha2"))
}

func TestALiveCRDIsKeptUnlessOursIsASafeStep(t *testing.T) {
	for _, c := range []struct{ live, channel, stored, ours, want string }{
		{"v1.5.0", standard, "v1", standard, ""},
		{"v1.6.0", standard, "v1", standard, ""},
		{"v1.6.0-rc.1", experimental, "v1", experimental, ""},
		{"v1.4.0", standard, "v1", experimental, ""},
		{"v1.10.0", standard, "v1", standard, "v1.10.0 is newer"},
		{"monthly-2026.01", experimental, "v1", experimental, "may be newer"},
		{"v1.5.0", experimental, "v1", standard, "more fields"},
		{"v1.5.0", standard, "v1", experimental, "is not moved"},
		{"v1.0.0", standard, "v1alpha2", standard, "stored as v1alpha2"},
	} {
		p := merge([]CRD{definition(group, "Gateway", c.live, c.channel, c.stored)}, []CRD{definition(group, "Gateway", "v1.6.0", c.ours, "v1")})
		assert.Equal(t, c.want == "", len(p.Apply) == 1, c)
		assert.Contains(t, strings.Join(p.Kept, ""), c.want)
	}
}

func TestAnUpgradeIsRefusedOnlyForGatewaysThatLoseTheirController(t *testing.T) {
	gateways := []WatchedGateway{{"web/http", []string{lbc.ALBGatewayController}}, {"web/tcp", []string{lbc.NLBGatewayController}}, {"web/istio", nil}}
	assert.NoError(t, Lacks("3.4.3", cluster15()).Refusal(gateways))
	assert.NoError(t, Lacks("3.7.1", cluster15()).Refusal(gateways[:1]))
	assert.EqualError(t, Lacks("3.7.1", cluster15()).Refusal(gateways), `controller 3.7.1 would switch its Gateway support off, and leave these unmanaged:
  Gateway web/tcp
It needs CRDs that serve:
  TCPRoute gateway.networking.k8s.io/v1
  UDPRoute gateway.networking.k8s.io/v1
Install the standard channel of Gateway API 1.6.0 first, or set gatewayApi: {} to have it installed.`)

	withoutTheCharts := slices.DeleteFunc(cluster15(), func(crd CRD) bool { return crd.Spec.Group == lbc.GatewayAWSGroup })
	assert.ErrorContains(t, Lacks("3.4.3", withoutTheCharts).Refusal(gateways), "remove skipCrds")
	assert.ErrorContains(t, Lacks("3.7.1", nil).Refusal(slices.Repeat(gateways[:1], 25)), "and 5 more")
}

func TestAFeatureGateIsRefusedOnlyWithoutItsCRDs(t *testing.T) {
	for name, c := range map[string]struct {
		crds  []CRD
		gates []string
		want  string
	}{
		"its CRDs are there":           {cluster15(), []string{lbc.GateALBGateways}, ""},
		"its CRDs are too old":         {cluster15(), []string{lbc.GateNLBGateways}, "serve:\n  TCPRoute gateway.networking.k8s.io/v1\n  UDPRoute"},
		"ListenerSets, with Gateways":  {cluster15(), []string{lbc.GateListenerSets}, "ListenerSet gateway.networking.k8s.io/v1\nInstall the standard"},
		"ListenerSets, but no Gateway": {nil, []string{lbc.GateListenerSets}, ""},
	} {
		if err := Lacks("3.7.1", c.crds).Forced(c.gates); c.want == "" {
			assert.NoError(t, err, name)
		} else {
			assert.ErrorContains(t, err, c.want, name)
		}
	}
}

func TestEachKindIsDeletedAfterThoseThatHoldIt(t *testing.T) {
	for held, holders := range map[string][]string{
		"GatewayClass":              {"Gateway"},
		"LoadBalancerConfiguration": {"Gateway", "GatewayClass"},
		"ListenerRuleConfiguration": {"HTTPRoute", "GRPCRoute"},
		"TargetGroupConfiguration":  {"Gateway", "TCPRoute", "LoadBalancerConfiguration"},
	} {
		for _, holder := range holders {
			assert.Less(t, DeletionStep(holder), DeletionStep(held), "%s before %s", holder, held)
		}
	}
	assert.Zero(t, DeletionStep("Ingress"))
}

func TestARouteHoldsOnlyTheConfigurationsItUses(t *testing.T) {
	const (
		filtered = "{kind: HTTPRoute, metadata: {namespace: a}, spec: {rules: [{filters: [{extensionRef: {kind: ListenerRuleConfiguration, name: x}}]}]}}"
		chained  = "{kind: TCPRoute, metadata: {namespace: b}, spec: {rules: [{backendRefs: [{kind: Gateway, namespace: a, name: x}]}]}}"
	)
	for _, c := range []struct {
		route, configuration string
		want                 bool
	}{
		{filtered, "{kind: ListenerRuleConfiguration, metadata: {namespace: a, name: x}}", true},
		{filtered, "{kind: ListenerRuleConfiguration, metadata: {namespace: b, name: x}}", false},
		{filtered, "{kind: LoadBalancerConfiguration, metadata: {namespace: a, name: x}}", false},
		{chained, "{kind: TargetGroupConfiguration, metadata: {namespace: a}, spec: {targetReference: {kind: Gateway, name: x}}}", true},
		{chained, "{kind: TargetGroupConfiguration, metadata: {namespace: a}, spec: {targetReference: {name: x}}}", false},
	} {
		var route, configuration Object
		require.NoError(t, yaml.Unmarshal([]byte(c.route), &route))
		require.NoError(t, yaml.Unmarshal([]byte(c.configuration), &configuration))
		assert.Equal(t, c.want, route.Holds(&configuration), c.configuration)
	}
}
