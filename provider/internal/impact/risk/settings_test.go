package risk_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	networkingv1 "k8s.io/api/networking/v1"
	"sigs.k8s.io/yaml"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/impact/risk"
)

func TestSettingsKeepOnlyWhatTheRulesRead(t *testing.T) {
	var classes []networkingv1.IngressClass
	require.NoError(t, yaml.Unmarshal([]byte(`
- metadata: {name: alb, annotations: {ingressclass.kubernetes.io/is-default-class: "true"}}
  spec: {controller: ingress.k8s.aws/alb, parameters: {apiGroup: elbv2.k8s.aws, kind: IngressClassParams, name: p}}
- metadata: {name: odd}
  spec: {controller: ingress.k8s.aws/alb, parameters: {kind: ConfigMap, name: p}}
- metadata: {name: nginx}
  spec: {controller: k8s.io/ingress-nginx, parameters: {kind: ConfigMap, name: p}}`), &classes))
	var params []risk.IngressClassParams
	require.NoError(t, yaml.Unmarshal([]byte(`[{metadata: {name: p}, spec: {group: {name: g}, scheme: internal, sslPolicy: x}}]`), &params))

	s := risk.New("registry.example:5000/controller:v2.13.0-build.1@sha256:00", []string{
		"--log-level=debug", "--default-tags=token=secret", "--watch-namespace", "apps", "--ingress-class=a", "--ingress-class=b",
		"--feature-gates=EnableRGTAPI=true, NLBGatewayAPI=T", "--feature-gates=EnableServiceController=0",
	}, classes, params)

	stored, err := json.Marshal(s)
	require.NoError(t, err)
	assert.JSONEq(t, `{
		"version": "2.13.0",
		"flags": {"watch-namespace": "apps", "ingress-class": "b", "NLBGatewayAPI": "true", "EnableServiceController": "false"},
		"classes": {"alb": {"alb": true, "default": true, "params": "p"}, "odd": {"alb": true, "params": "ConfigMap/p"}, "nginx": {}},
		"params": {"p": {"group": {"name": "g"}, "scheme": "internal"}}
	}`, string(stored))
}

func TestAnImageWithNoVersionCountsAsTheNewest(t *testing.T) {
	for _, image := range []string{"controller", "controller:latest", "registry.example:5000/controller", "controller@sha256:1234"} {
		assert.Nil(t, compare(risk.New("controller:v3.7.1", nil, nil, nil), risk.New(image, nil, nil, nil)), image)
	}
}

func TestHarmlessChangesListNothing(t *testing.T) {
	unused := install()
	unused.Params["unused"] = risk.Params{Scheme: "internet-facing"}
	for name, after := range map[string]risk.Settings{
		"logLevel":                         install("--log-level=debug"),
		"a default that is spelt":          install("--default-load-balancer-scheme=internal", "--feature-gates=ALBGatewayAPI=true"),
		"a version with no new rule":       at("3.5.0", install()),
		"defaultTags":                      install("--default-tags=team=a"),
		"an upgrade to the next release":   at("3.8.0", install()),
		"refusing new uses of annotations": install("--disable-ingress-class-annotation", "--disable-ingress-group-name-annotation"),
		"what only causes rejections":      install("--external-managed-tags=a", "--feature-gates=EnableIPTargetType=false"),
		"a load balancer's name":           withParams(install(), risk.Params{Name: "shop"}),
		"params that set no rule":          withParams(install(), risk.Params{}),
		"params that no class names":       unused,
	} {
		assert.Nil(t, compare(install(), after), name)
	}
}

func TestOnlyTheKindsAtRiskAreListed(t *testing.T) {
	var kinds []string
	for _, listing := range compare(install(), install("--load-balancer-class=x")).Listings() {
		kinds = append(kinds, listing.Kind.Kind)
	}
	assert.ElementsMatch(t, []string{"Service", "TargetGroupBinding"}, kinds)
}

func TestStoredSettingsThatNoRuleReadsAreIgnored(t *testing.T) {
	var stored risk.Settings
	require.NoError(t, json.Unmarshal([]byte(`{"version": "3.7.1", "flags": {"EnableIPTargetType": "false"},
		"classes": {"alb": {"alb": true, "params": "alb"}}, "params": {"alb": {"scheme": "internal", "sslPolicy": "x"}}}`), &stored))
	current := withParams(install(), risk.Params{Scheme: "internal"})
	assert.Nil(t, compare(stored, current))
	assert.Equal(t, current.Digest(), stored.Digest())
}
