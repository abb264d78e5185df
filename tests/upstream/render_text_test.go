package upstream

import (
	"flag"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/sig"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/render"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// arrives asserts that a text comes out as written wherever the chart puts one: quoted by hand, in
// a flag, as a key, and through toYaml. Whatever it imitates, the objects keep their shape and slots.
func arrives(t require.TestingT, c *chart.Chart, text string) {
	with := func(text string) *render.Result {
		result, err := render.Render(render.Request{Chart: c, ReleaseName: release, Namespace: "kube-system", SkipCRDs: true, Values: tree{
			"clusterName": "demo", "logLevel": unknown, "podAnnotations": tree{"note": "x" + text, "whole": text + "x"},
			"env": tree{"A": text + "x", "B": secret("x" + text)}, "vpcTags": tree{"x" + text: text},
		}})
		require.NoError(t, err)
		return result
	}
	result, plain := with(text), with("plain")
	assert.Equal(t, places[any](plain), places[any](result))
	assert.Equal(t, places[manifest.Slot](plain), places[manifest.Slot](result))
	assert.Equal(t, places[prop.Unknown](plain), places[prop.Unknown](result))

	deployment := object(result, "Deployment")
	assert.Subset(t, deployment.Map("spec", "template", "metadata", "annotations"), tree{"note": "x" + text, "whole": text + "x"})
	assert.Equal(t, text+"x", manifest.Container(deployment).At("env", 0, "value"))
	assert.Equal(t, secret("x"+text), manifest.Container(deployment).At("env", 1, "value"))
	assert.Equal(t, "x"+text+"="+text, manifest.Flag(deployment, "aws-vpc-tags"))
}

func TestTextStaysText(t *testing.T) {
	c := loadChart(t)
	for _, text := range []string{
		"key", "ca", "secretName", "awslbc-0123456789", sig.UnknownStringValue, render.StandIn("unknown", prop.Path{"values", "logLevel"}),
		"OPS #12", "a: b", "a:", " a ", "a,", "x\n---\nkind: Secret", "x\"\n        - name: B\n          value: \"y", `C:\new\table`, `\"`, "it's",
		"{{ .Values.webhookTLS.key }}", `{"a":1}`, "[1]", "*a", "- a", "null", "\t", "\u2028", "\ufeff", "é😀", "<no value>",
	} {
		t.Run(text, func(t *testing.T) { arrives(t, c, text) })
	}
}

func TestAnyTextStaysText(t *testing.T) {
	require.NoError(t, flag.Set("rapid.seed", "1"))
	require.NoError(t, flag.Set("rapid.checks", "40"))
	c := loadChart(t)
	signs := rapid.RuneFrom([]rune(" \t\r\n\"'\\#:-?,[]{}&*!|>%@`~=<a1é\u0085\u00a0"))
	rapid.Check(t, func(t *rapid.T) { arrives(t, c, rapid.StringOfN(signs, 0, 8, -1).Draw(t, "text")) })
}

func TestAWholeValueThatYAMLWouldReadOtherwiseArrives(t *testing.T) {
	for _, text := range []string{"null", "~", "[a]", "{a}", "*a", "'a'", "- a", "Default\n      hostPID: true"} {
		assert.Equal(t, text, object(rendered(t, request(t, tree{"dnsPolicy": text})), "Deployment").At("spec", "template", "spec", "dnsPolicy"))
	}
}

func TestTheChartStillRunsATemplateInAValue(t *testing.T) {
	result := rendered(t, request(t, tree{"region": "{{ .Values.global.region }}", "global": tree{"region": "eu-west-1"}, "env": tree{"A": `"`}}))
	assert.Equal(t, "eu-west-1", manifest.Flag(object(result, "Deployment"), "aws-region"))
}

func TestATemplateThatComputesWithATextGetsTheText(t *testing.T) {
	req := request(t, tree{"token": `a"b`, "env": tree{"A": `C:\new`}})
	req.Chart = forked(t, "  encoded: {{ .Values.token | b64enc }}\n")
	result := rendered(t, req)
	assert.Equal(t, "YSJi", object(result, "ConfigMap").At("data", "encoded"))
	assert.Equal(t, `C:\new`, manifest.Container(object(result, "Deployment")).At("env", 0, "value"))

	req.Values["env"] = tree{"A": `"`}
	_, err := render.Render(req)
	assert.ErrorContains(t, err, "values.env.A: has quotes")
}

func TestAPrivateCharacterIsNeverTakenForADisguise(t *testing.T) {
	const private = "\U000F0022"
	assert.Equal(t, private, manifest.Container(object(rendered(t, request(t, tree{"env": tree{"A": private}})), "Deployment")).At("env", 0, "value"))
	_, err := render.Render(request(t, tree{"env": tree{"A": private, "B": `"`}}))
	assert.ErrorContains(t, err, "values.env.A: has one of Unicode's private characters")
}

func TestAnErrorQuotesATextAsWrittenSoThatASecretCanBeHidden(t *testing.T) {
	req := request(t, tree{"token": secret(`hunter"2`)})
	req.Chart = forked(t, "{{ fail .Values.token }}")
	_, err := render.Render(req)
	assert.ErrorContains(t, err, `hunter"2`)
}
