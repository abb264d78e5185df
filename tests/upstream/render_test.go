package upstream

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/render"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/values"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

const (
	release   = "aws-load-balancer-controller"
	pod       = "Deployment.spec.template.spec"
	container = pod + ".containers[0]"
)

func request(t testing.TB, given tree) render.Request {
	return render.Request{
		Chart: loadChart(t), ReleaseName: release, Namespace: "kube-system", SkipCRDs: true,
		Values: values.Merge(tree{"clusterName": "demo"}, given),
	}
}

func rendered(t *testing.T, req render.Request) *render.Result {
	t.Helper()
	result, err := render.Render(req)
	require.NoError(t, err)
	return result
}

func object(r *render.Result, kind string) manifest.Object {
	i := slices.IndexFunc(r.Children, func(c render.Child) bool { return c.Ref.Kind == kind })
	if i < 0 {
		return nil
	}
	return r.Children[i].Object
}

// places lists where the objects hold a T.
func places[T any](r *render.Result) (paths []string) {
	for _, child := range r.Children {
		prop.Walk(tree(child.Object), func(path prop.Path, leaf any) {
			if _, is := leaf.(T); is {
				paths = append(paths, child.Ref.Kind+"."+path.String())
			}
		})
	}
	return paths
}

// forked returns the chart with one more template.
func forked(t *testing.T, template string) *chart.Chart {
	dir := filepath.Join(t.TempDir(), "chart")
	require.NoError(t, os.CopyFS(dir, os.DirFS(chartDir(t))))
	header := "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: extra\ndata:\n"
	require.NoError(t, os.WriteFile(filepath.Join(dir, "templates", "extra.yaml"), []byte(header+template), 0o600))
	c, err := chart.Open(dir)
	require.NoError(t, err)
	return c
}

func TestASecretMarksJustWhatItReaches(t *testing.T) {
	for name, c := range map[string]struct {
		given tree
		want  []string
	}{
		"quoted":    {tree{"env": tree{"A": "plain", "B": secret("hunter2")}}, []string{container + ".env[1].value"}},
		"in a flag": {tree{"clusterName": secret("demo")}, []string{container + ".args[0]"}},
		"a number":  {tree{"replicaCount": secret(int64(3))}, []string{"Deployment.spec.replicas"}},
		"a boolean": {tree{"hostNetwork": secret(true)}, []string{pod + ".hostNetwork"}},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, c.want, places[prop.Secret](rendered(t, request(t, c.given))))
		})
	}
}

func TestASecretStaysSecretThroughTemplateFunctions(t *testing.T) {
	req := request(t, tree{"token": secret("hunter2")})
	req.Chart = forked(t, "  encoded: {{ .Values.token | b64enc }}\n  quoted: {{ .Values.token | upper | quote }}\n  plain: text\n")
	assert.Equal(t, tree{"encoded": secret("aHVudGVyMg=="), "quoted": secret("HUNTER2"), "plain": "text"},
		object(rendered(t, req), "ConfigMap")["data"])
}

func TestAnObjectThatASecretSwitchesOnIsConcealed(t *testing.T) {
	result := rendered(t, request(t, prop.Conceal(tree{"serviceMonitor": tree{"enabled": true, "interval": "7s"}}).(tree)))
	assert.Equal(t, secret("7s"), object(result, "ServiceMonitor").At("spec", "endpoints", 0, "interval"))
}

func TestASecretCannotNameAnObject(t *testing.T) {
	_, err := render.Render(request(t, tree{"serviceAccount": tree{"name": secret("hunter2")}, "logLevel": secret("info")}))
	require.ErrorContains(t, err, "values.serviceAccount.name: is secret")
	assert.NotContains(t, err.Error(), "logLevel")

	req := request(t, nil)
	req.Namespace = secret("hidden")
	_, err = render.Render(req)
	require.ErrorContains(t, err, "namespace: is secret")
}

func TestAnUnknownStringMakesJustItsFieldsUnknown(t *testing.T) {
	result := rendered(t, request(t, tree{
		"clusterName": unknown, "image": tree{"tag": unknown}, "env": tree{"A": unknown, "B": "known"},
		"tolerations": []any{tree{"key": unknown, "operator": "Exists"}},
	}))
	assert.Equal(t, []string{container + ".args[0]", container + ".env[0].value", container + ".image", pod + ".tolerations[0].key"},
		places[prop.Unknown](result))
	assert.Empty(t, result.Approximate)
	assert.Equal(t, unknown, result.Marks["clusterName"])
	assert.Equal(t, "alb", result.Marks["ingressClass"])
}

func TestAnUnknownNamespaceReachesTheCertificatesNames(t *testing.T) {
	req := request(t, nil)
	req.Namespace, req.CreateNamespace = unknown, true
	result := rendered(t, req)
	assert.Equal(t, []any{unknown, unknown, unknown}, result.Marks["dnsNames"])
	assert.Equal(t, unknown, object(result, "Namespace").At("metadata", "name"))
	assert.Empty(t, result.Approximate)
}

// Every value that the chart declares is made unknown in turn.
func TestNoUnknownValueBreaksAPreviewOrDropsAnObject(t *testing.T) {
	names := func(r *render.Result) (out []string) {
		for _, child := range r.Children {
			out = append(out, child.Ref.Kind+"/"+child.Name)
		}
		return out
	}
	all := names(rendered(t, request(t, nil)))
	for key := range loadChart(t).Defaults() {
		// The component always sets these itself.
		if key == "enableCertManager" || key == "webhookTLS" {
			continue
		}
		result := rendered(t, request(t, tree{key: unknown}))
		assert.Subset(t, names(result), all, key)
		assert.True(t, len(places[prop.Unknown](result)) > 0 || len(result.Approximate) == 1 && strings.HasPrefix(result.Approximate[0], "values."+key),
			"%s is neither shown as unknown nor reported", key)
		assert.NotContains(t, fmt.Sprint(objects(result)), "unknown-", "a stand-in for %s is left", key)
	}
}

func objects(r *render.Result) (out []manifest.Object) {
	for _, child := range r.Children {
		out = append(out, child.Object)
	}
	return out
}

func TestAnUnknownSwitchListsTheObjectsItCouldAdd(t *testing.T) {
	result := rendered(t, request(t, tree{"serviceMonitor": tree{"enabled": unknown}, "podDisruptionBudget": unknown}))
	assert.Equal(t, []string{"values.podDisruptionBudget", "values.serviceMonitor.enabled"}, result.Approximate)
	assert.Equal(t, unknown, object(result, "ServiceMonitor")["spec"])
	assert.Equal(t, unknown, object(result, "PodDisruptionBudget")["spec"])
}

func TestAFailedTrialRenderIsReported(t *testing.T) {
	for name, c := range map[string]struct {
		given    tree
		template string
	}{
		"values.hostNetwork": {tree{"hostNetwork": unknown}, `{{ if .Values.hostNetwork }}{{ fail "hunter2" }}{{ end }}`},
		"values.logLevel":    {tree{"logLevel": unknown}, `{{ if hasPrefix "another" (toString .Values.logLevel) }}{{ fail "hunter2" }}{{ end }}`},
	} {
		req := request(t, c.given)
		req.Chart = forked(t, c.template)
		assert.Equal(t, []string{name + " (the chart fails with a trial value, so changes and objects may be missing)"},
			rendered(t, req).Approximate)
	}
}

func TestWhollyUnknownValuesListTheObjectsTheyCouldAdd(t *testing.T) {
	req := request(t, tree{"enableCertManager": false})
	req.MoreValues = true
	result := rendered(t, req)
	assert.Equal(t, []string{"values"}, result.Approximate)
	assert.NotNil(t, object(result, "ServiceMonitor"))
}

func TestABrokenCRDIsAnErrorUnlessSkipped(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS(chartDir(t))))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "crds", "a.yaml"), []byte("["), 0o600))
	req := request(t, nil)
	var err error
	req.Chart, err = chart.Open(dir)
	require.NoError(t, err)
	rendered(t, req)
	req.SkipCRDs = false
	_, err = render.Render(req)
	assert.ErrorContains(t, err, "chart: file 1 in the crds folder")
}

func TestACertificateThatCannotBeReplacedIsAnError(t *testing.T) {
	req := request(t, nil)
	req.Chart = forked(t, "  ca: {{ .Values.webhookTLS.caCert | b64enc }}\n")
	_, err := render.Render(req)
	require.ErrorContains(t, err, "ConfigMap extra")
}

func TestTheServiceWebhookIsNarrowedUnlessTheUserHas(t *testing.T) {
	conditions := func(config tree) any {
		for _, hook := range object(rendered(t, request(t, tree{"serviceMutatorWebhookConfig": config})), manifest.KindMutatingWebhook).Items("webhooks") {
			if strings.HasPrefix(hook.Text("name"), "mservice") {
				return hook.At("matchConditions", 0, "expression")
			}
		}
		return "no Service webhook"
	}
	assert.Equal(t, manifest.MutatedServices, conditions(tree{}))
	assert.Equal(t, "true", conditions(tree{"matchConditions": []any{tree{"name": "all", "expression": "true"}}}))
	assert.Nil(t, conditions(tree{"operations": []any{"CREATE", "DELETE"}}))
}
