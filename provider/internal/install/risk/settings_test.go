package risk_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	networkingv1 "k8s.io/api/networking/v1"
	"sigs.k8s.io/yaml"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install/risk"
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
		"params": {"p": {"group": {"name": "g"}, "scheme": "internal", "sslPolicy": "x"}}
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
		"a switch spelt otherwise":         install("--enable-backend-security-group=1", "--tolerate-non-existent-backend-action"),
		"an upgrade to the next release":   at("3.8.0", install()),
		"refusing new uses of annotations": install("--disable-ingress-class-annotation", "--disable-ingress-group-name-annotation"),
		"params that set no rule":          withParams(install(), risk.Params{}),
		"params that no class names":       unused,
	} {
		assert.Nil(t, compare(install(), after), name)
	}
}

func TestOnlyTheKindsAtRiskAreListed(t *testing.T) {
	listings := compare(install(), install("--load-balancer-class=x")).Listings()
	require.Len(t, listings, 2)
	assert.Equal(t, "TargetGroupBinding", listings[1].Kind.Kind)
	assert.Equal(t, risk.Kind{APIVersion: "v1", Kind: "Service", Resource: "services"}, listings[0].Kind)
}

func TestSwapKeepsTheClassesOfOthers(t *testing.T) {
	live := withParams(install(), risk.Params{})
	live.Classes["theirs"], live.Params["theirs"] = risk.Class{ALB: true, Params: "theirs"}, risk.Params{Scheme: "internal"}
	next := withClasses(install("--ingress-class=edge"), map[string]risk.Class{"edge": {ALB: true}})

	after := live.Swap(withParams(install(), risk.Params{}), next)
	assert.Equal(t, next.Flags, after.Flags)
	assert.Equal(t, map[string]risk.Class{"edge": {ALB: true}, "theirs": live.Classes["theirs"]}, after.Classes)
	assert.Equal(t, map[string]risk.Params{"theirs": {Scheme: "internal"}}, after.Params)
	assert.Contains(t, live.Classes, "alb")
}
