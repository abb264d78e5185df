package valuecheck

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/internal/testkit/testchart"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/values"
)

func parseValues(t *testing.T, text string) map[string]any {
	t.Helper()
	parsed, err := values.ParseFile("values.yaml", []byte(text))
	require.NoError(t, err)
	return parsed
}

func TestDeclaredKeyThatNothingReadsWarnsOnlyWhenChanged(t *testing.T) {
	chart := openChart(t, testchart.Tiny("3.0.0").With("values.yaml", "dead: 1").With("templates/a.yaml", "{{ .Values.a }}").Folder(t))
	assert.Empty(t, Unread(chart, parseValues(t, "dead: 1")))
	assert.Len(t, Unread(chart, parseValues(t, "dead: 2")), 1)
}

func TestValuesOfASubchartGetNoWarning(t *testing.T) {
	fork := openChart(t, testchart.Tiny("3.0.0\ndependencies: [{name: extra, version: 1.0.0, condition: withExtra}]").
		With("charts/extra/Chart.yaml", "apiVersion: v2\nname: extra\nversion: 1.0.0").Folder(t))
	assert.Len(t, Unread(fork, parseValues(t, "{withExtra: true, extra: {a: 1}, global: {b: 1}, other: 1}")), 1)
}

func TestFloodOfUnreadKeysIsSummarized(t *testing.T) {
	given := map[string]any{}
	for i := range maxUnread + 5 {
		given["key"+strconv.Itoa(i)] = i
	}
	warnings := Unread(openChart(t, testchart.Dir(t)), given)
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
		chart := openChart(t, testchart.Tiny("3.0.0").With("templates/a.yaml", template).Folder(t))
		for path := range strings.FieldsSeq(c.read) {
			assert.True(t, Reads(chart, strings.Split(path, ".")...), "%s in %s", path, template)
		}
		for path := range strings.FieldsSeq(c.unread) {
			assert.False(t, Reads(chart, strings.Split(path, ".")...), "%s in %s", path, template)
		}
	}
}
