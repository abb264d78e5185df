package e2e

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/sig"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/stack"
	"github.com/pulumiawslbc/pulumi-awslbc/tests/toolchain"
)

// protectedArgs is the program of testdata/stacks/protected, which also has the option protect.
var protectedArgs = values{"chart": values{"version": "3.7.1"}, "certificates": values{"validityPeriodHours": 876000}}

// restore imports a recorded stack and creates its objects, as its provider did. The fixture leaves
// out each CRD's spec, which is the chart's own text, so that is put back from the chart.
func (w *world) restore(fixture string) {
	chart, err := toolchain.Chart()
	require.NoError(w, err)
	w.kubectl("apply", "--server-side", "--field-manager=awslbc",
		"--filename", filepath.Join(chart, "crds", "crds.yaml"), "--filename", filepath.Join(chart, "crds", "gateway-crds.yaml"))
	w.kubectl("wait", "--for=condition=Established", "crds", "--all")
	var state stack.State
	require.NoError(w, json.Unmarshal([]byte(w.read(fixture)), &state))
	for _, crd := range state.OfKind("CustomResourceDefinitionPatch") {
		var spec values
		require.NoError(w, json.Unmarshal([]byte(w.get("crd/"+string(crd.ID), ".spec")), &spec))
		crd.Outputs["spec"] = spec
		delete(spec, "conversion")
		crd.Inputs["spec"], crd.Outputs["__inputs"].(values)["spec"] = spec, spec
	}
	require.NoError(w, w.stack.Import(w.Context(), &state))

	for _, r := range w.state("--show-secrets").Deployment.Resources {
		if !strings.HasPrefix(string(r.Type), "kubernetes:") || strings.HasSuffix(string(r.Type), "Patch") {
			continue
		}
		if strings.HasSuffix(string(r.Type), "WebhookConfiguration") {
			w.kubectl("rollout", "status", "--namespace=kube-system", deployment)
		}
		w.tool(w.json(revealed(w, r.Inputs)), "kubectl", "create", "--field-manager=pulumi-kubernetes", "--filename=-")
	}
	w.awaitWebhook()
}

// revealed replaces the secrets in a state that was exported with --show-secrets by their values.
func revealed(w *world, v any) any {
	switch node := v.(type) {
	case values:
		if node[sig.Key] == sig.Secret {
			require.NoError(w, json.Unmarshal([]byte(node["plaintext"].(string)), &v))
			return revealed(w, v)
		}
		for key, item := range node {
			node[key] = revealed(w, item)
		}
	case []any:
		for i, item := range node {
			node[i] = revealed(w, item)
		}
	}
	return v
}

func TestAProtectedStackOfTheFirstReleaseMovesInOneUp(t *testing.T) {
	w := start(t)
	w.restore(filepath.Join("testdata", "stacks", "protected", "v0.1.0.json"))
	crds := func() string { return w.kubectl("get", "crds", "--output=jsonpath={..uid}") }
	before := crds()

	w.step("a rename in the same up is refused, with adopt too", func(w *world) {
		for _, args := range []values{nil, {"adopt": true}} {
			w.fails(w.preview(named("edge", args)), "give it an alias")
		}
	})
	w.step("nothing is replaced or deleted", func(w *world) {
		program := stack.Install(protectedArgs, pulumi.Protect(true))
		w.whole(func() {
			for _, change := range append(w.ok(w.preview(program)).Changes(), w.up(program).Changes()...) {
				assert.Regexp(w, `^(update (Preflight|Admission|Crd) |create Teardown |(create|delete) awslbc default)`, change)
			}
		})
		assert.Equal(w, before, crds())
	})
	w.step("it is then as safe as a new one", func(w *world) {
		w.up(stack.Install(protectedArgs))
		w.whole(func() { w.up(named("edge", protectedArgs)) })
		w.whole(func() {
			w.withEnv("PULUMI_K8S_UPSERT_EXISTING_OBJECTS", "true", func() { w.up(named("edge", protectedArgs), "--replace", w.urnOf("Deployment")) })
		})
		w.unrefused(func() { w.ok(w.destroy()) })
		assert.Empty(w, w.leftovers())
		assert.Equal(w, before, crds())
	})
}
