package chart

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log"
	"os/exec"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/values"
)

var testRelease = Release{Name: "lbc", Namespace: "kube-system"}

func realValues(over map[string]any) map[string]any {
	return values.Merge(map[string]any{
		"clusterName": "prod",
		"webhookTLS":  map[string]any{"caCert": "a", "cert": "b", "key": "c"},
	}, over)
}

func parseValues(t *testing.T, text string) map[string]any {
	t.Helper()
	parsed, err := values.ParseFile("values.yaml", []byte(text))
	require.NoError(t, err)
	return parsed
}

func render(t *testing.T, chart *Chart, given map[string]any) []map[string]any {
	t.Helper()
	objects, err := chart.Render(testRelease, given)
	require.NoError(t, err)
	return objects
}

func asJSON(t *testing.T, value any) string {
	t.Helper()
	text, err := json.Marshal(value)
	require.NoError(t, err)
	return string(text)
}

func names(objects []map[string]any) []string {
	var found []string
	for _, object := range objects {
		found = append(found, textAt(object, "metadata", "name"))
	}
	return found
}

func objectNamed(name string) string {
	return "{apiVersion: v1, kind: ConfigMap, metadata: {name: " + name + "}}\n"
}

func TestRenderEqualsHelmTemplate(t *testing.T) {
	for name, text := range map[string]string{
		"defaults":         "",
		"nulls":            "{podSecurityContext: {fsGroup: null}, livenessProbe: null, priorityClassName: null}",
		"optional objects": "{autoscaling: {enabled: true}, serviceMonitor: {enabled: true}, podDisruptionBudget: {maxUnavailable: 1}}",
		"cert-manager":     "{enableCertManager: true, nameOverride: short, env: {A: 1, B: yes}}",
	} {
		t.Run(name, func(t *testing.T) {
			given := realValues(parseValues(t, text))
			helm := exec.CommandContext(t.Context(), "helm", "template", testRelease.Name, realChartPath(t),
				"--namespace", testRelease.Namespace, "--kube-version", "1.30.0", "--values", "-")
			helm.Stdin = bytes.NewBufferString(asJSON(t, given))
			output, err := helm.Output()
			require.NoError(t, err)
			want, err := parseObjects(string(output))
			require.NoError(t, err)
			assert.ElementsMatch(t, want, render(t, realChart(t), given))
		})
	}
}

func TestNullRemovesADefault(t *testing.T) {
	assert.Contains(t, asJSON(t, render(t, realChart(t), realValues(nil))), "fsGroup")
	given := realValues(parseValues(t, "podSecurityContext: {fsGroup: null}"))
	assert.NotContains(t, asJSON(t, render(t, realChart(t), given)), "fsGroup")
}

func TestLargeIntegersStayExact(t *testing.T) {
	given := realValues(parseValues(t, "{defaultTags: {account: 123456789012}, podSecurityContext: {runAsUser: 1000680000}}"))
	rendered := asJSON(t, render(t, realChart(t), given))
	assert.Contains(t, rendered, `"--default-tags=account=123456789012"`)
	assert.Contains(t, rendered, `"runAsUser":1000680000`)
}

func TestConcurrentRendersAgreeAndChangeNoInput(t *testing.T) {
	chart, given := realChart(t), realValues(parseValues(t, "{image: {tag: null}, env: {A: b}}"))
	givenBefore, defaultsBefore, want := values.Copy(given), values.Copy(chart.Defaults()), render(t, chart, given)
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			got, err := chart.Render(testRelease, given)
			assert.NoError(t, err)
			assert.Equal(t, want, got)
		})
	}
	group.Wait()
	assert.Equal(t, givenBefore, given)
	assert.Equal(t, defaultsBefore, chart.Defaults())
}

func TestOnlyObjectsToInstallAreReturnedInOrder(t *testing.T) {
	chart := tinyChart("3.0.0").
		with("templates/NOTES.txt", "Thanks: [").
		with("templates/b.yaml", "---\n# empty\n---\n"+objectNamed("z")+"---"+objectNamed("glued")).
		with("templates/a.yaml", "apiVersion: v1\nkind: List\nitems:\n- "+objectNamed("listed")).
		with("templates/c.yaml", "apiVersion: v1\nkind: List\nitems:\n").
		with("templates/tests/a.yaml", objectNamed("test, annotations: {helm.sh/hook: 'pre-install, test'}")).
		load(t)
	assert.Equal(t, []string{"listed", "z", "glued"}, names(render(t, chart, nil)))
}

func TestTemplatesSeeKubernetes130AndNoCluster(t *testing.T) {
	chart := tinyChart("3.0.0").with("templates/a.yaml", `apiVersion: v1
kind: A
seen: [{{ .Capabilities.KubeVersion }}, {{ .Release.Namespace }}, {{ lookup "v1" "Secret" "a" "b" | len }}, 0.5]`).load(t)
	assert.Equal(t, []any{"v1.30.0", "kube-system", int64(0), 0.5}, render(t, chart, nil)[0]["seen"])
}

func TestSubchartOfAForkFollowsEachRendersValues(t *testing.T) {
	fork := tinyChart("3.0.0\ndependencies: [{name: extra, version: 1.0.0, condition: withExtra}]").
		with("charts/extra/Chart.yaml", "apiVersion: v2\nname: extra\nversion: 1.0.0").
		with("charts/extra/templates/a.yaml", objectNamed("extra")).
		load(t)
	assert.Empty(t, render(t, fork, map[string]any{"withExtra": false}))
	assert.Equal(t, []string{"extra"}, names(render(t, fork, map[string]any{"withExtra": true})))
	assert.Empty(t, fork.Unread(parseValues(t, "{withExtra: true, extra: {a: 1}, global: {b: 1}}")))
}

func TestHelmsWarningsAreNotPrinted(t *testing.T) {
	var printed bytes.Buffer
	defer log.SetOutput(log.Writer())
	log.SetOutput(&printed)
	chart := tinyChart("3.0.0").with("values.yaml", "a: {b: {c: 1}}").load(t)
	render(t, chart, parseValues(t, "a: {b: not a map}"))
	assert.Empty(t, printed.String())
	assert.Same(t, &printed, log.Writer())
}

func TestRenderErrorsNameTheTemplate(t *testing.T) {
	_, err := realChart(t).Render(testRelease, realValues(map[string]any{"clusterName": nil}))
	assert.Regexp(t, "deployment.yaml.*clusterName", err)

	_, err = realChart(t).Render(testRelease, realValues(map[string]any{"dnsPolicy": "*hunter2"}))
	assert.Regexp(t, "deployment.yaml gives invalid YAML", err)
	assert.NotRegexp(t, "hunter2", err)
}

func TestCRDsAreSortedFreshAndOnlyCRDs(t *testing.T) {
	crds := realChart(t).CRDs()
	require.Len(t, crds, 7)
	assert.IsIncreasing(t, names(crds))
	clear(crds[0]["spec"].(map[string]any))
	assert.NotEmpty(t, realChart(t).CRDs()[0]["spec"])
}

func TestCRDShippedTwiceIsReturnedOnce(t *testing.T) {
	const crd = "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: a}, from: %s}"
	crds := tinyChart("3.0.0").
		with("crds/1.yaml", fmt.Sprintf(crd, "first")).
		with("crds/2.yaml", fmt.Sprintf(crd, "second")).
		with("crds/kustomization.yaml", "resources: [1.yaml]").
		load(t).CRDs()
	require.Len(t, crds, 1)
	assert.Equal(t, "first", crds[0]["from"])
}

func BenchmarkRender(b *testing.B) {
	chart, given := realChart(b), realValues(nil)
	for b.Loop() {
		_, err := chart.Render(testRelease, given)
		require.NoError(b, err)
	}
}

func BenchmarkLoadFolder(b *testing.B) {
	for b.Loop() {
		_, err := loadPath(realChartPath(b))
		require.NoError(b, err)
	}
}
