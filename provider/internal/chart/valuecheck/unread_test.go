package valuecheck

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/testchart"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/values"
)

func parseValues(t *testing.T, text string) map[string]any {
	t.Helper()
	parsed, err := values.ParseFile("values.yaml", []byte(text))
	require.NoError(t, err)
	return parsed
}

func TestUnreadKeyGetsTheNearestRealOne(t *testing.T) {
	for text, want := range map[string]string{
		"serviceaccount: {create: false}":  `^values.serviceaccount: chart 3.7.1 .*mean serviceAccount\?`,
		"replicas: 3":                      `^values.replicas: .*mean replicaCount\?`,
		"cluster-name: a":                  `mean clusterName\?`,
		"toleratoins: []":                  `mean tolerations\?`,
		"podSecurityContxt: null":          `mean podSecurityContext\?`,
		"serviceAccount: {annotation: {}}": `^values.serviceAccount.annotation: .*mean serviceAccount.annotations\?`,
		"certManager: {renewBefor: 1h}":    `mean certManager.renewBefore\?`,
		"featureGates: {A: true}":          `mean controllerConfig.featureGates\?`,
		"image: {replicaCount: 1}":         `mean replicaCount\?`,
		"image.tag: v1":                    `^values\["image.tag"\]: .*image: {tag: ...}$`,
		"banana: 1":                        `remove it`,
	} {
		warnings := Unread(testchart.Load(t), parseValues(t, text))
		require.Len(t, warnings, 1, text)
		assert.Regexp(t, want, warnings.Error())
	}
}

func onlyWarning(t *testing.T, text string) string {
	t.Helper()
	warnings := Unread(testchart.Load(t), parseValues(t, text))
	require.Len(t, warnings, 1, text)
	return warnings.Error()
}

func TestUmbrellaChartsValuesAreSaidToBeNestedTooDeep(t *testing.T) {
	assert.Regexp(t, `^values\["aws-load-balancer-controller"\]: .*one level too deep.*none of them applies; move them`,
		onlyWarning(t, "aws-load-balancer-controller: {clusterName: prod, replicaCount: 3}"))
	assert.Contains(t, onlyWarning(t, "awsLoadBalancerController: {clusterName: prod}"), "too deep")
	assert.NotContains(t, onlyWarning(t, "external-dns: {replicaCount: 3, resources: {}}"), "too deep",
		"another subchart's settings must not be moved up")
}

func TestKeyWithNoNearMatchGetsNoSuggestion(t *testing.T) {
	for _, name := range []string{"global", "metrics", "service", "ingress", "example.com"} {
		assert.Regexp(t, "has no effect; remove it", onlyWarning(t, name+": {a: b}"))
	}
}

func TestKeyWrittenAsForSetIsShownNested(t *testing.T) {
	const role = "serviceAccount: {annotations: {eks.amazonaws.com/role-arn: ...}}"
	for text, want := range map[string]string{
		`"serviceAccount.create": hunter2`:                                 "serviceAccount: {create: ...}",
		`resources.limits.cpu: hunter2`:                                    "resources: {limits: {cpu: ...}}",
		`tolerations[0].key: hunter2`:                                      "tolerations: [{key: ...}]",
		`serviceAccount: {annotations.team: hunter2}`:                      "annotations: {team: ...}",
		`serviceAccount.annotations.eks\.amazonaws\.com/role-arn: hunter2`: role,
		`serviceAccount.annotations.eks.amazonaws.com/role-arn: hunter2`:   role,
	} {
		_, form, _ := strings.Cut(onlyWarning(t, text), "so write it as ")
		assert.Equal(t, want, form)
	}
}

func TestFreeFormAndUndeclaredKeysGetNoWarning(t *testing.T) {
	chart := testchart.Load(t)
	assert.Empty(t, Unread(chart, chart.Defaults()))
	assert.Empty(t, Unread(chart, map[string]any{"image": struct{ marker []int }{}}))
	assert.Empty(t, Unread(chart, parseValues(t, `
securityContext: {capabilities: {drop: [ALL]}}
livenessProbe: {httpGet: {host: a}}
env: {A: b}
defaultTags: {team: a}
controllerConfig: {featureGates: {Anything: true}}
serviceAccount: {annotations: {a.b/c: d}}
certManager: {issuerRef: {name: a}, renewBefore: 1h}
autoscaling: {autoscaleBehavior: {scaleDown: {}}}
annotations: {a: b}
creator: eks
envFrom: []
envSecretName: a
`)))
}

func TestKeyReadByATemplatedValueGetsNoWarning(t *testing.T) {
	given := parseValues(t, `{clusterName: "{{ .Values.global.cluster }}", global: {cluster: prod}}`)
	assert.Empty(t, Unread(testchart.Load(t), given))
}

func TestDeclaredKeyThatNothingReadsWarnsOnlyWhenChanged(t *testing.T) {
	chart := testchart.Tiny("3.0.0").With("values.yaml", "dead: 1").With("templates/a.yaml", "{{ .Values.a }}").Load(t)
	assert.Empty(t, Unread(chart, parseValues(t, "dead: 1")))
	assert.Len(t, Unread(chart, parseValues(t, "dead: 2")), 1)
}

func TestValuesOfASubchartGetNoWarning(t *testing.T) {
	fork := testchart.Tiny("3.0.0\ndependencies: [{name: extra, version: 1.0.0, condition: withExtra}]").
		With("charts/extra/Chart.yaml", "apiVersion: v2\nname: extra\nversion: 1.0.0").Load(t)
	assert.Len(t, Unread(fork, parseValues(t, "{withExtra: true, extra: {a: 1}, global: {b: 1}, other: 1}")), 1)
}

func TestFloodOfUnreadKeysIsSummarized(t *testing.T) {
	given := map[string]any{}
	for i := range maxUnread + 5 {
		given["key"+strconv.Itoa(i)] = i
	}
	warnings := Unread(testchart.Load(t), given)
	require.Len(t, warnings, maxUnread+1)
	assert.Contains(t, warnings[maxUnread].Reason, "5 more")
}

func TestReadsFollowsEveryWayOfReachingAValue(t *testing.T) {
	for template, c := range map[string]struct{ read, unread string }{
		`{{ with .Values.a }}{{ .b }}{{ $.Values.c }}{{ else }}{{ .Values.d }}{{ end }}`: {"a.b c d", "a.c b"},
		`{{ if .Values.a }}{{ .Values.a.b }}{{ end }}`:                                   {"a a.b", "a.c"},
		`{{ $v := .Values.a | default dict }}{{ if hasKey $v "b" }}{{ $v.c }}{{ end }}`:  {"a.b a.c", "b"},
		`{{ $v := 0 }}{{ if 1 }}{{ $v = .Values.a }}{{ end }}{{ $v.b }}`:                 {"a.b", "b"},
		`{{ index .Values "a" "b" }}{{ (.Values.c).d }}{{ dig "f" 0 .Values.e }}`:        {"a.b c.d e.f", ""},
		`{{ index .Values.a .Values.b }}`:                                                {"a.any b", "c"},
		`{{ range .Values.a }}{{ .b }}{{ end }}{{ toYaml .Values.c }}`:                   {"a.any c.any.depth", "b"},
		`{{ define "f" }}{{ $.b }}{{ end }}{{ include "f" .Values.a | quote }}`:          {"a.b", "b"},
		`{{ define "f" }}{{ .Values.a }}{{ end }}{{ template "f" . }}`:                   {"a", "b"},
		`{{ define "f" }}{{ template "f" .b }}{{ end }}{{ template "f" .Values.a }}`:     {"a.b.b.b", "b"},
		`{{/* .Values.a */}}{{ tpl .Values.b . }}`:                                       {"b", "a"},
		`{{ define "f" }}{{ .top.Values.a }}{{ end }}{{ include "f" (dict "top" $) }}`:   {"a", "b"},
	} {
		chart := testchart.Tiny("3.0.0").With("templates/a.yaml", template).Load(t)
		for path := range strings.FieldsSeq(c.read) {
			assert.True(t, Reads(chart, strings.Split(path, ".")...), "%s in %s", path, template)
		}
		for path := range strings.FieldsSeq(c.unread) {
			assert.False(t, Reads(chart, strings.Split(path, ".")...), "%s in %s", path, template)
		}
	}
}
