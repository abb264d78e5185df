package chart_test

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

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/testchart"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/values"
)

var testRelease = chart.Release{Name: "lbc", Namespace: "kube-system"}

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

func render(t *testing.T, c *chart.Chart, given map[string]any) []map[string]any {
	t.Helper()
	objects, err := c.Render(testRelease, given)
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
		found = append(found, object["metadata"].(map[string]any)["name"].(string))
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
			helm := exec.CommandContext(t.Context(), "helm", "template", testRelease.Name, testchart.Dir(t),
				"--namespace", testRelease.Namespace, "--kube-version", "1.30.0", "--values", "-")
			helm.Stdin = bytes.NewBufferString(asJSON(t, given))
			output, err := helm.Output()
			require.NoError(t, err)
			want, err := chart.ParseObjects(string(output))
			require.NoError(t, err)
			assert.ElementsMatch(t, want, render(t, testchart.Load(t), given))
		})
	}
}

func TestNullRemovesADefault(t *testing.T) {
	assert.Contains(t, asJSON(t, render(t, testchart.Load(t), realValues(nil))), "fsGroup")
	given := realValues(parseValues(t, "podSecurityContext: {fsGroup: null}"))
	assert.NotContains(t, asJSON(t, render(t, testchart.Load(t), given)), "fsGroup")
}

func TestLargeIntegersStayExact(t *testing.T) {
	given := realValues(parseValues(t, "{defaultTags: {account: 123456789012}, podSecurityContext: {runAsUser: 1000680000}}"))
	rendered := asJSON(t, render(t, testchart.Load(t), given))
	assert.Contains(t, rendered, `"--default-tags=account=123456789012"`)
	assert.Contains(t, rendered, `"runAsUser":1000680000`)
}

func TestConcurrentRendersAgreeAndChangeNoInput(t *testing.T) {
	c, given := testchart.Load(t), realValues(parseValues(t, "{image: {tag: null}, env: {A: b}}"))
	givenBefore, defaultsBefore, want := values.Copy(given), values.Copy(c.Defaults()), render(t, c, given)
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			got, err := c.Render(testRelease, given)
			assert.NoError(t, err)
			assert.Equal(t, want, got)
		})
	}
	group.Wait()
	assert.Equal(t, givenBefore, given)
	assert.Equal(t, defaultsBefore, c.Defaults())
}

func TestOnlyObjectsToInstallAreReturnedInOrder(t *testing.T) {
	c := testchart.Tiny("3.0.0").
		With("templates/NOTES.txt", "Thanks: [").
		With("templates/b.yaml", "---\n# empty\n---\n"+objectNamed("z")+"---"+objectNamed("glued")).
		With("templates/a.yaml", "apiVersion: v1\nkind: List\nitems:\n- "+objectNamed("listed")).
		With("templates/c.yaml", "apiVersion: v1\nkind: List\nitems:\n").
		With("templates/tests/a.yaml", objectNamed("test, annotations: {helm.sh/hook: 'pre-install, test'}")).
		Load(t)
	assert.Equal(t, []string{"listed", "z", "glued"}, names(render(t, c, nil)))
}

func TestTemplatesSeeKubernetes130AndNoCluster(t *testing.T) {
	c := testchart.Tiny("3.0.0").With("templates/a.yaml", `apiVersion: v1
kind: A
seen: [{{ .Capabilities.KubeVersion }}, {{ .Release.Namespace }}, {{ lookup "v1" "Secret" "a" "b" | len }}, 0.5]`).Load(t)
	assert.Equal(t, []any{"v1.30.0", "kube-system", int64(0), 0.5}, render(t, c, nil)[0]["seen"])
}

func TestSubchartOfAForkFollowsEachRendersValues(t *testing.T) {
	fork := testchart.Tiny("3.0.0\ndependencies: [{name: extra, version: 1.0.0, condition: withExtra}]").
		With("charts/extra/Chart.yaml", "apiVersion: v2\nname: extra\nversion: 1.0.0").
		With("charts/extra/templates/a.yaml", objectNamed("extra")).
		Load(t)
	assert.Empty(t, render(t, fork, map[string]any{"withExtra": false}))
	assert.Equal(t, []string{"extra"}, names(render(t, fork, map[string]any{"withExtra": true})))
}

func TestHelmsWarningsAreNotPrinted(t *testing.T) {
	var printed bytes.Buffer
	defer log.SetOutput(log.Writer())
	log.SetOutput(&printed)
	c := testchart.Tiny("3.0.0").With("values.yaml", "a: {b: {c: 1}}").Load(t)
	render(t, c, parseValues(t, "a: {b: not a map}"))
	assert.Empty(t, printed.String())
}

func TestRenderErrorsNameTheTemplate(t *testing.T) {
	_, err := testchart.Load(t).Render(testRelease, realValues(map[string]any{"clusterName": nil}))
	assert.Regexp(t, "deployment.yaml.*clusterName", err)

	_, err = testchart.Load(t).Render(testRelease, realValues(map[string]any{"dnsPolicy": "*hunter2"}))
	assert.Regexp(t, "deployment.yaml gives invalid YAML", err)
	assert.NotRegexp(t, "hunter2", err)
}

func crdsOf(t *testing.T, c *chart.Chart) []map[string]any {
	t.Helper()
	crds, err := c.CRDs()
	require.NoError(t, err)
	return crds
}

func TestCRDsAreParsedOnlyWhenAskedFor(t *testing.T) {
	c := testchart.Tiny("3.0.0").With("crds/a.yaml", "[").With("crds/kustomization.yaml", "").Load(t)
	assert.Equal(t, [][]byte{[]byte("[")}, c.CRDFiles())
	_, err := c.CRDs()
	assert.ErrorContains(t, err, "file 1 in the crds folder")
}

func TestCRDsAreSortedFreshAndOnlyCRDs(t *testing.T) {
	c := testchart.Load(t)
	crds := crdsOf(t, c)
	require.Len(t, crds, 7)
	assert.IsIncreasing(t, names(crds))
	clear(crds[0]["spec"].(map[string]any))
	assert.NotEmpty(t, crdsOf(t, c)[0]["spec"])
}

func TestCRDShippedTwiceIsReturnedOnce(t *testing.T) {
	const crd = "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: a}, from: %s}"
	crds := crdsOf(t, testchart.Tiny("3.0.0").
		With("crds/1.yaml", fmt.Sprintf(crd, "first")).
		With("crds/2.yaml", fmt.Sprintf(crd, "second")).
		With("crds/kustomization.yaml", "resources: [1.yaml]").
		Load(t))
	require.Len(t, crds, 1)
	assert.Equal(t, "first", crds[0]["from"])
}

func BenchmarkRender(b *testing.B) {
	c, given := testchart.Load(b), realValues(nil)
	for b.Loop() {
		_, err := c.Render(testRelease, given)
		require.NoError(b, err)
	}
}

func BenchmarkLoadFolder(b *testing.B) {
	for b.Loop() {
		_, err := chart.Open(testchart.Dir(b))
		require.NoError(b, err)
	}
}
