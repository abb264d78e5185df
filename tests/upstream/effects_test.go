package upstream

import (
	"maps"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

func assertAccountedFor[T any](t *testing.T, table string, effects map[string]lbc.Effect, actual map[string]T) {
	t.Helper()
	require.NotEmpty(t, actual)
	for name := range actual {
		if effect := effects[name]; effect.Verdict == 0 || effect.Reason == "" {
			t.Errorf("%s is not in lbc.%s. Read in the controller's source what it does to a load balancer that exists, and add it", name, table)
		}
	}
}

func TestEveryFlagIsAccountedFor(t *testing.T) {
	actual := controllerUsage(t)
	assertAccountedFor(t, "FlagEffects", lbc.FlagEffects, actual)
	// No supported release has a flag that the newest lacks, so any other entry is misspelt.
	assert.Subset(t, slices.Collect(maps.Keys(actual)), slices.Collect(maps.Keys(lbc.FlagEffects)))
}

func TestEveryFeatureGateIsAccountedFor(t *testing.T) {
	actual, _ := lbc.ParseGates(controllerUsage(t)[lbc.FlagFeatureGates].fallback)
	assertAccountedFor(t, "GateEffects", lbc.GateEffects, actual)
}

func TestEveryFieldOfTheParamsIsAccountedFor(t *testing.T) {
	var crd manifest.Object
	require.NoError(t, yaml.Unmarshal([]byte(controllerFile(t, "config/crd/bases/elbv2.k8s.aws_ingressclassparams.yaml")), &crd))
	versions, _ := crd.At("spec", "versions").([]any)
	require.NotEmpty(t, versions)
	for i := range versions {
		fields, _ := crd.At("spec", "versions", i, "schema", "openAPIV3Schema", "properties", "spec", "properties").(map[string]any)
		assertAccountedFor(t, "ParamEffects", lbc.ParamEffects, fields)
	}
}

func TestTheDocsNameEachSettingThatTheCheckCannotJudge(t *testing.T) {
	docs, err := os.ReadFile("../../docs/load-balancers.md")
	require.NoError(t, err)
	for _, table := range []map[string]lbc.Effect{lbc.FlagEffects, lbc.GateEffects, lbc.ParamEffects} {
		for name, effect := range table {
			if effect.Verdict != lbc.Unseen {
				continue
			}
			if flag, inChart := lbc.FlagNamed(name); inChart {
				name = flag.Value
			}
			assert.Contains(t, string(docs), name+"`")
		}
	}
}
