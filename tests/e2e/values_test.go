package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/stack"
)

func TestValues(t *testing.T) {
	w := start(t)
	const secret = "hunter2-not-a-real-key"
	file := "\ufeff---\r\ndefaultTags:\r\n  account: 123456789012\r\npodSecurityContext:\r\n  fsGroup: null\r\nlogLevel: info\r\n"
	require.NoError(t, os.WriteFile(filepath.Join(w.stack.Dir, "values.yaml"), []byte(file), 0o600))
	program := func(source string) pulumi.RunFunc {
		return func(ctx *pulumi.Context) error {
			return stack.Install(values{
				"valueYamlFiles": []any{pulumi.NewFileAsset("values.yaml")},
				"values": values{
					"logLevel":            "debug",
					"replicas":            3,
					"defaultTags":         values{"billing": 210987654321},
					"env":                 values{"TOKEN": pulumi.ToSecret(secret), "EMPTY": ""},
					"tolerations":         []any{values{"key": later(ctx, "pool", "dedicated"), "operator": "Exists"}},
					"resources":           values{"limits": values{"cpu": "1000m", "memory": "0.5Gi"}, "requests": values{"cpu": 0.1}},
					"podDisruptionBudget": later(ctx, source, values{"maxUnavailable": 1}),
				},
			})(ctx)
		}
	}

	var shown string
	w.step("a preview knows all but the unknown", func(w *world) {
		result := w.ok(w.preview(program("budget"), "--diff"))
		shown += result.Output
		assert.Subset(w, created(result), children)
		assert.Regexp(w, `key\s*: (\[unknown\]|output<string>)\s+operator\s*: "Exists"`, result.Output)
		assert.Contains(w, result.Output, "values.podDisruptionBudget: not known until `up`, so this preview is approximate")
		assert.Regexp(w, `values\.replicas: .*replicaCount`, result.Output)
	})
	w.step("up applies them", func(w *world) {
		shown += w.up(program("budget"), "--diff").Output
		pod := func(path string) string { return w.get(deployment, ".spec.template.spec"+path) }
		assert.Equal(w, "dedicated", pod(".tolerations[0].key"))
		assert.Equal(w, secret, pod(".containers[0].env[1].value"))
		assert.Equal(w, "{}", pod(".securityContext"))
		assert.Contains(w, pod(".containers[0].args"), "account=123456789012,billing=210987654321")
		assert.Contains(w, pod(".containers[0].args"), "--log-level=debug")
	})
	w.step("what the API server rewrites is no diff", func(w *world) {
		w.settled()
		w.ok(w.stack.Refresh(w.Context()))
		w.settled()
	})
	w.step("secrets stay secret, and sources are dependencies", func(w *world) {
		state := w.state()
		w.lacks(state.Text+shown, secret)
		assert.True(w, slices.ContainsFunc(state.OfKind("Deployment")[0].Dependencies, func(urn resource.URN) bool { return urn.Name() == "pool" }))
	})
	w.step("an unknown value plans no delete", func(w *world) {
		for _, change := range w.ok(w.preview(program("another-budget"))).Changes() {
			assert.NotRegexp(w, `^(delete|replace) \w+ lbc`, change)
		}
	})
	w.step("nor do values that are unknown as a whole", func(w *world) {
		result := w.ok(w.preview(func(ctx *pulumi.Context) error {
			return stack.Install(values{"values": later(ctx, "all", values{})})(ctx)
		}))
		assert.Contains(w, result.Output, "approximate")
		for _, change := range result.Changes() {
			assert.NotRegexp(w, `^(delete|replace) \w+ lbc`, change)
		}
	})
}

func TestTextArrivesAsWrittenOrIsRefused(t *testing.T) {
	w := start(t)

	w.step("a tag that AWS would refuse is refused among the values too", func(w *world) {
		w.fails(w.preview(withValues(values{"defaultTags": values{"cost": "OPS #12", "team": "web"}})),
			"values.defaultTags.cost", `"OPS #12" is not a tag's value`)
	})

	w.step("quotes, backslashes and line breaks arrive", func(w *world) {
		texts := map[string]string{"A": `C:\new\table`, "B": `{"a": "b"} # c`, "C": " two\nlines\n", "D": `pa"ss\word'`}
		w.converges(withValues(values{
			"env":         values{"A": texts["A"], "B": texts["B"], "C": texts["C"], "D": pulumi.ToSecret(texts["D"])},
			"defaultTags": values{"cost": "OPS: 12", "team": "web "},
		}))
		var container corev1.Container
		require.NoError(w, json.Unmarshal([]byte(w.get(deployment, ".spec.template.spec.containers[0]")), &container))
		arrived := map[string]string{}
		for _, variable := range container.Env {
			arrived[variable.Name] = variable.Value
		}
		assert.Equal(w, texts, arrived)
		assert.Contains(w, container.Args, "--default-tags=cost=OPS: 12,team=web ")
	})
}
