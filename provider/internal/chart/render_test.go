package chart_test

import (
	"bytes"
	"fmt"
	"log"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/internal/testkit/testchart"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/values"
)

var testRelease = chart.Release{Name: "lbc", Namespace: "kube-system"}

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

func TestOnlyObjectsToInstallAreReturnedInOrder(t *testing.T) {
	c := openChart(t, testchart.Tiny("3.0.0").
		With("templates/NOTES.txt", "Thanks: [").
		With("templates/b.yaml", "---\n# empty\n---\n"+objectNamed("z")+"---"+objectNamed("glued")).
		With("templates/a.yaml", "apiVersion: v1\nkind: List\nitems:\n- "+objectNamed("listed")).
		With("templates/c.yaml", "apiVersion: v1\nkind: List\nitems:\n").
		With("templates/tests/a.yaml", objectNamed("test, annotations: {helm.sh/hook: 'pre-install, test'}")).
		Folder(t))
	assert.Equal(t, []string{"listed", "z", "glued"}, names(render(t, c, nil)))
}

func TestTemplatesSeeKubernetes130AndNoCluster(t *testing.T) {
	c := openChart(t, testchart.Tiny("3.0.0").With("templates/a.yaml", `apiVersion: v1
kind: A
seen: [{{ .Capabilities.KubeVersion }}, {{ .Release.Namespace }}, {{ lookup "v1" "Secret" "a" "b" | len }}, 0.5]`).Folder(t))
	assert.Equal(t, []any{"v1.30.0", "kube-system", int64(0), 0.5}, render(t, c, nil)[0]["seen"])
}

func TestSubchartOfAForkFollowsEachRendersValues(t *testing.T) {
	fork := openChart(t, testchart.Tiny("3.0.0\ndependencies: [{name: extra, version: 1.0.0, condition: withExtra}]").
		With("charts/extra/Chart.yaml", "apiVersion: v2\nname: extra\nversion: 1.0.0").
		With("charts/extra/templates/a.yaml", objectNamed("extra")).
		Folder(t))
	assert.Empty(t, render(t, fork, map[string]any{"withExtra": false}))
	assert.Equal(t, []string{"extra"}, names(render(t, fork, map[string]any{"withExtra": true})))
}

func TestHelmsWarningsAreNotPrinted(t *testing.T) {
	var printed bytes.Buffer
	defer log.SetOutput(log.Writer())
	log.SetOutput(&printed)
	c := openChart(t, testchart.Tiny("3.0.0").With("values.yaml", "a: {b: {c: 1}}").Folder(t))
	render(t, c, parseValues(t, "a: {b: not a map}"))
	assert.Empty(t, printed.String())
}

func crdsOf(t *testing.T, c *chart.Chart) []map[string]any {
	t.Helper()
	crds, err := c.CRDs()
	require.NoError(t, err)
	return crds
}

func TestCRDsAreParsedOnlyWhenAskedFor(t *testing.T) {
	c := openChart(t, testchart.Tiny("3.0.0").With("crds/a.yaml", "[").With("crds/kustomization.yaml", "").Folder(t))
	_, err := c.CRDs()
	assert.ErrorContains(t, err, "file 1 in the crds folder of chart 3.0.0 (crds/a.yaml) is broken")
}

func TestCRDShippedTwiceIsReturnedOnce(t *testing.T) {
	const crd = "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: a}, from: %s}"
	crds := crdsOf(t, openChart(t, testchart.Tiny("3.0.0").
		With("crds/1.yaml", fmt.Sprintf(crd, "first")).
		With("crds/2.yaml", fmt.Sprintf(crd, "second")).
		With("crds/kustomization.yaml", "resources: [1.yaml]").
		Folder(t)))
	require.Len(t, crds, 1)
	assert.Equal(t, "first", crds[0]["from"])
}

func openChart(t *testing.T, dir string) *chart.Chart {
	t.Helper()
	c, err := chart.Open(dir)
	require.NoError(t, err)
	return c
}
