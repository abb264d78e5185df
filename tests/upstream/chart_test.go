package upstream

import (
	"bytes"
	"encoding/json"
	"os/exec"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/values"
)

var testRelease = chart.Release{Name: "lbc", Namespace: "kube-system"}

func realValues(over map[string]any) map[string]any {
	return values.Merge(map[string]any{
		"clusterName": "prod",
		"webhookTLS":  map[string]any{"caCert": "a", "cert": "b", "key": "c"},
	}, over)
}

func asJSON(t *testing.T, value any) string {
	t.Helper()
	text, err := json.Marshal(value)
	require.NoError(t, err)
	return string(text)
}

func chartObjects(t *testing.T, c *chart.Chart, given map[string]any) []map[string]any {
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

func crdsOf(t *testing.T, c *chart.Chart) []map[string]any {
	t.Helper()
	crds, err := c.CRDs()
	require.NoError(t, err)
	return crds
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
			helm := exec.CommandContext(t.Context(), "helm", "template", testRelease.Name, chartDir(t),
				"--namespace", testRelease.Namespace, "--kube-version", "1.30.0", "--values", "-")
			helm.Stdin = bytes.NewBufferString(asJSON(t, given))
			output, err := helm.Output()
			require.NoError(t, err)
			assert.ElementsMatch(t, printedObjects(t, output), chartObjects(t, loadChart(t), given))
		})
	}
}

func TestNullRemovesADefault(t *testing.T) {
	assert.Contains(t, asJSON(t, chartObjects(t, loadChart(t), realValues(nil))), "fsGroup")
	given := realValues(parseValues(t, "podSecurityContext: {fsGroup: null}"))
	assert.NotContains(t, asJSON(t, chartObjects(t, loadChart(t), given)), "fsGroup")
}

func TestLargeIntegersStayExact(t *testing.T) {
	given := realValues(parseValues(t, "{defaultTags: {account: 123456789012}, podSecurityContext: {runAsUser: 1000680000}}"))
	rendered := asJSON(t, chartObjects(t, loadChart(t), given))
	assert.Contains(t, rendered, `"--default-tags=account=123456789012"`)
	assert.Contains(t, rendered, `"runAsUser":1000680000`)
}

func TestConcurrentRendersAgreeAndChangeNoInput(t *testing.T) {
	c, given := loadChart(t), realValues(parseValues(t, "{image: {tag: null}, env: {A: b}}"))
	givenBefore, defaultsBefore, want := values.Copy(given), values.Copy(c.Defaults()), chartObjects(t, c, given)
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

func TestRenderErrorsNameTheTemplate(t *testing.T) {
	_, err := loadChart(t).Render(testRelease, realValues(map[string]any{"clusterName": nil}))
	assert.Regexp(t, "deployment.yaml.*clusterName", err)

	_, err = loadChart(t).Render(testRelease, realValues(map[string]any{"dnsPolicy": "*hunter2"}))
	assert.Regexp(t, "deployment.yaml gives invalid YAML", err)
	assert.NotRegexp(t, "hunter2", err)
}

func TestCRDsAreSortedFreshAndOnlyCRDs(t *testing.T) {
	c := loadChart(t)
	crds := crdsOf(t, c)
	require.Len(t, crds, 7)
	assert.IsIncreasing(t, names(crds))
	clear(crds[0]["spec"].(map[string]any))
	assert.NotEmpty(t, crdsOf(t, c)[0]["spec"])
}

func BenchmarkRender(b *testing.B) {
	c, given := loadChart(b), realValues(nil)
	for b.Loop() {
		_, err := c.Render(testRelease, given)
		require.NoError(b, err)
	}
}

func BenchmarkLoadFolder(b *testing.B) {
	for b.Loop() {
		_, err := chart.Open(chartDir(b))
		require.NoError(b, err)
	}
}
