package upstream

import (
	"cmp"
	"maps"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/impact/risk"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

func assertAccountedFor[T any](t *testing.T, table string, effects map[string]effect, actual map[string]T) {
	t.Helper()
	require.NotEmpty(t, actual)
	for name := range actual {
		if effect := effects[name]; effect.verdict == 0 || effect.reason == "" {
			t.Errorf("%s is not in %s. Read in the controller's source what it does to a load balancer that exists, and add it", name, table)
		}
	}
}

func TestEveryFlagIsAccountedFor(t *testing.T) {
	actual := controllerUsage(t)
	assertAccountedFor(t, "flagEffects", flagEffects, actual)
	// No supported release has a flag that the newest lacks, so any other entry is misspelt.
	assert.Subset(t, slices.Collect(maps.Keys(actual)), slices.Collect(maps.Keys(flagEffects)))
}

func TestEveryFeatureGateIsAccountedFor(t *testing.T) {
	actual, _ := lbc.ParseGates(controllerUsage(t)[lbc.FlagFeatureGates].fallback)
	assertAccountedFor(t, "gateEffects", gateEffects, actual)
	// The gates of older controllers count too.
	assert.ElementsMatch(t, slices.Collect(maps.Keys(lbc.FeatureGates)), slices.Collect(maps.Keys(gateEffects)))
}

func TestEveryFieldOfTheParamsIsAccountedFor(t *testing.T) {
	var crd manifest.Object
	require.NoError(t, yaml.Unmarshal([]byte(controllerFile(t, "config/crd/bases/elbv2.k8s.aws_ingressclassparams.yaml")), &crd))
	versions, _ := crd.At("spec", "versions").([]any)
	require.NotEmpty(t, versions)
	for i := range versions {
		fields, _ := crd.At("spec", "versions", i, "schema", "openAPIV3Schema", "properties", "spec", "properties").(map[string]any)
		assertAccountedFor(t, "paramEffects", paramEffects, fields)
	}
	assert.Equal(t, slices.Sorted(maps.Keys(paramEffects)), lbc.ParamFields)
}

func TestTheDocsNameEachSettingThatTheCheckCannotJudge(t *testing.T) {
	docs, err := os.ReadFile("../../docs/load-balancers.md")
	require.NoError(t, err)
	for _, table := range []map[string]effect{flagEffects, gateEffects, paramEffects} {
		for name, effect := range table {
			if effect.verdict != unseen {
				continue
			}
			if flag, inChart := lbc.FlagNamed(name); inChart {
				name = flag.Value
			}
			assert.Contains(t, string(docs), name+"`")
		}
	}
}

func TestTheCheckReactsToJustTheSettingsThatHaveARule(t *testing.T) {
	class := risk.Class{ALB: true, Params: "alb"}
	reacts := func(params string, args ...string) bool {
		before, after := risk.New("", nil, nil, nil), risk.New("", args, nil, nil)
		var spec risk.Params
		require.NoError(t, yaml.Unmarshal([]byte(params), &spec))
		before.Classes["alb"], before.Params["alb"] = class, risk.Params{}
		after.Classes["alb"], after.Params["alb"] = class, spec
		return risk.Compare(before, risk.Serving, after, "demo") != nil
	}
	for name, effect := range flagEffects {
		assert.Equal(t, effect.verdict == ruled, reacts("{}", "--"+name+"=other"), name)
	}
	for name, effect := range gateEffects {
		switched := reacts("{}", "--feature-gates="+name+"=true") || reacts("{}", "--feature-gates="+name+"=false")
		assert.Equal(t, effect.verdict == ruled, switched, name)
	}
	objects := map[string]string{"group": "{name: other}", "namespaceSelector": "{}"}
	for name, effect := range paramEffects {
		assert.Equal(t, effect.verdict == ruled, reacts(name+": "+cmp.Or(objects[name], "other")), name)
	}
}
