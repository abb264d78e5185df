package settings

import (
	"maps"
	"reflect"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/internal/testkit/settingstest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/valuecheck"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/values"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

type tree = map[string]any

var unknown = prop.Unknown{}

func secret(v any) prop.Secret { return prop.Secret{Value: v} }

func decoded(t *testing.T, inputs tree) (a Args) {
	t.Helper()
	require.Empty(t, prop.Decode(inputs, &a))
	return a
}

func paths(problems problem.List) (paths []string) {
	for _, p := range problems {
		paths = append(paths, p.Path)
	}
	return paths
}

func TestEverySettingBecomesAValue(t *testing.T) {
	inputs, want := settingstest.Every(), settingstest.Every()
	require.ElementsMatch(t, slices.Collect(maps.Keys(prop.Fields(reflect.TypeFor[Args]()))), slices.Collect(maps.Keys(inputs)))
	want["controllerConfig"] = tree{"featureGates": want["featureGates"]}
	delete(want, "featureGates")

	merged, problems := decoded(t, inputs).Apply(nil)
	require.Empty(t, problems)
	assert.Equal(t, want, merged.Values)
}

func TestASettingThatTheChartLacksIsRefused(t *testing.T) {
	reads := func(path ...string) bool {
		return !slices.Contains(path, "defaultLoadBalancerScheme") && !slices.Contains(path, "scrapeTimeout")
	}
	assert.Equal(t, []string{"defaultLoadBalancerScheme", "serviceMonitor.scrapeTimeout"}, paths(decoded(t, settingstest.Every()).Unsupported("1.7.0", reads)))
	assert.Empty(t, Args{}.Unsupported("1.7.0", reads))
}

func TestSettingsAreLaidOverTheValues(t *testing.T) {
	for _, c := range []struct {
		name                string
		inputs, given, want tree
	}{
		{"nothing set", nil, tree{"logLevel": nil}, tree{"logLevel": nil}},
		{"maps merge", tree{"image": tree{"tag": "v3"}}, tree{"image": tree{"pullPolicy": "Never"}}, tree{"image": tree{"tag": "v3", "pullPolicy": "Never"}}},
		{"the same both ways", tree{"defaultTags": tree{"id": "12"}}, tree{"defaultTags": tree{"id": int64(12)}}, tree{"defaultTags": tree{"id": "12"}}},
		{"placeholders give way", tree{"logLevel": "info", "tolerations": []any{tree{"key": "a"}}}, tree{"logLevel": "", "tolerations": []any{}},
			tree{"logLevel": "info", "tolerations": []any{tree{"key": "a"}}}},
		{"false and empty are set", tree{"serviceAccount": tree{"create": false}, "priorityClassName": ""}, nil,
			tree{"serviceAccount": tree{"create": false}, "priorityClassName": ""}},
		{"secrets stay", tree{"defaultTags": tree{"a": secret("b")}, "podDisruptionBudget": tree{"minAvailable": secret(int64(1))}}, nil,
			tree{"defaultTags": tree{"a": secret("b")}, "podDisruptionBudget": tree{"minAvailable": secret(int64(1))}}},
		{"a secret among the values stays", tree{"logLevel": "info"}, tree{"logLevel": secret("info")}, tree{"logLevel": secret("info")}},
		{"unknowns stay", tree{"replicaCount": unknown, "tolerations": []any{unknown, tree{"key": unknown}}, "affinity": tree{"a": unknown}, "resources": unknown},
			tree{"replicaCount": int64(1)},
			tree{"replicaCount": unknown, "tolerations": []any{unknown, tree{"key": unknown}}, "affinity": tree{"a": unknown}, "resources": unknown}},
		{"an unknown object leaves a known name", tree{"serviceAccount": unknown}, tree{"serviceAccount": tree{"name": "a"}}, tree{"serviceAccount": tree{"name": "a"}}},
	} {
		t.Run(c.name, func(t *testing.T) {
			before := values.Copy(c.given)
			merged, problems := decoded(t, c.inputs).Apply(c.given)
			assert.Empty(t, problems)
			assert.Equal(t, c.want, merged.Values)
			assert.Equal(t, before, values.Copy(c.given))
		})
	}
}

func TestASettingGivenBothWaysMustAgree(t *testing.T) {
	a := decoded(t, tree{
		"replicaCount": int64(3), "tolerations": []any{tree{"key": "a"}}, "defaultTags": tree{"a": "b"},
		"featureGates": tree{"A": true}, "podDisruptionBudget": tree{"minAvailable": int64(1)},
	})
	_, problems := a.Apply(tree{
		"replicaCount": int64(2), "tolerations": []any{tree{"key": "b"}}, "defaultTags": []any{"a"}, "clusterName": secret("other"),
		"controllerConfig": tree{"featureGates": tree{"A": false, "B": true}}, "podDisruptionBudget": tree{"maxUnavailable": int64(1)},
	}, Setting{"clusterName", "clusterName", "demo"}, Setting{"region", "region", nil})
	assert.Equal(t, `values.defaultTags: contradicts the input defaultTags; remove it from the values
values.controllerConfig.featureGates.A: contradicts the input featureGates.A; remove it from the values
values.replicaCount: contradicts the input replicaCount; remove it from the values
values.tolerations: contradicts the input tolerations; remove it from the values
values.clusterName: contradicts the input clusterName; remove it from the values
podDisruptionBudget.minAvailable: cannot be set together with values.podDisruptionBudget.maxUnavailable; keep one`, problems.Error())
}

func TestAValueIsNamedAsItWasWritten(t *testing.T) {
	merged, problems := decoded(t, tree{"featureGates": tree{"A": true}, "image": tree{"regional": true}, "tolerations": []any{tree{"key": "a"}}}).
		Apply(tree{"logLevel": "info", "controllerConfig": tree{"featureGates": tree{"B": true}}}, Setting{"region", "region", "us-east-1"})
	require.Empty(t, problems)
	for want, path := range map[string]prop.Path{
		"featureGates.A":                         valuecheck.Path("controllerConfig.featureGates.A"),
		"values.controllerConfig.featureGates.B": valuecheck.Path("controllerConfig.featureGates.B"),
		"values.logLevel":                        {"logLevel"},
		"region":                                 {"region"},
		"image.regional":                         {"image", "repository"},
		"tolerations[0].key":                     {"tolerations", 0, "key"},
	} {
		assert.Equal(t, want, merged.Input(path))
	}
}

func TestRegionalImage(t *testing.T) {
	const name = "/amazon/aws-load-balancer-controller"
	for _, c := range []struct {
		name         string
		image        tree
		region, want any
		problem      string
	}{
		{"commercial", tree{"regional": true}, "eu-west-1", "602401143452.dkr.ecr.eu-west-1.amazonaws.com" + name, ""},
		{"China", tree{"regional": true}, "cn-north-1", "918309763551.dkr.ecr.cn-north-1.amazonaws.com.cn" + name, ""},
		{"a secret region", tree{"regional": true}, secret("us-gov-west-1"), secret("013241004608.dkr.ecr.us-gov-west-1.amazonaws.com" + name), ""},
		{"an unknown region", tree{"regional": true}, unknown, unknown, ""},
		{"an unknown switch", tree{"regional": unknown}, nil, unknown, ""},
		{"off", tree{"regional": false}, nil, nil, ""},
		{"no region", tree{"regional": true}, nil, nil, "image.regional: needs the cluster's region; set region"},
		{"a new region", tree{"regional": true}, "aq-south-1", nil, `image.regional: awslbc knows no registry of EKS's in "aq-south-1"; set image.repository instead`},
		{"a repository too", tree{"regional": true, "repository": "a"}, "eu-west-1", "a", "image.regional: cannot be set together with image.repository; keep one"},
	} {
		t.Run(c.name, func(t *testing.T) {
			merged, problems := decoded(t, tree{"image": c.image}).Apply(tree{"region": c.region})
			assert.Equal(t, c.problem, problems.Error())
			assert.Equal(t, c.want, prop.At(merged.Values, "image", "repository"))
			assert.Nil(t, prop.At(merged.Values, "image", "regional"))
		})
	}
}

func TestBadSettingsAreRefused(t *testing.T) {
	bad := secret("hunter2, !")
	for _, c := range []struct {
		path   string
		inputs tree
	}{
		{"replicaCount", tree{"replicaCount": int64(0)}},
		{"image.repository", tree{"image": tree{"repository": "https://example.com/lbc"}}},
		{"image.repository", tree{"image": tree{"repository": "example.com/lbc:v3"}}},
		{"image.repository", tree{"image": tree{"repository": "example.com/lbc@sha256:0123"}}},
		{"image.tag", tree{"image": tree{"tag": "sha256:0123"}}},
		{"image.pullPolicy", tree{"image": tree{"pullPolicy": bad}}},
		{"nodeSelector.a", tree{"nodeSelector": tree{"a": bad}}},
		{"resources.limits.memory", tree{"resources": tree{"limits": tree{"memory": "128MB"}}}},
		{"resources.requests.cpu", tree{"resources": tree{"requests": tree{"cpu": "2"}, "limits": tree{"cpu": "500m"}}}},
		{"tolerations[0].effect", tree{"tolerations": []any{tree{"key": "a", "effect": "NO_SCHEDULE"}}}},
		{"tolerations[0].operator", tree{"tolerations": []any{tree{"key": "a", "operator": "In"}}}},
		{"tolerations[0].value", tree{"tolerations": []any{tree{"operator": "Exists", "value": "a"}}}},
		{"tolerations[0].key", tree{"tolerations": []any{tree{"effect": "NoSchedule"}}}},
		{"priorityClassName", tree{"priorityClassName": "High"}},
		{"podDisruptionBudget.minAvailable", tree{"podDisruptionBudget": tree{"minAvailable": "1"}}},
		{"podDisruptionBudget.maxUnavailable", tree{"podDisruptionBudget": tree{"maxUnavailable": int64(-1)}}},
		{"podDisruptionBudget.maxUnavailable", tree{"podDisruptionBudget": tree{"maxUnavailable": "101%"}}},
		{"serviceAccount.name", tree{"serviceAccount": tree{"name": bad}}},
		{`serviceAccount.annotations["a!"]`, tree{"serviceAccount": tree{"annotations": tree{"a!": ""}}}},
		{"ingressClass", tree{"ingressClass": ""}},
		{"defaultTags.a", tree{"defaultTags": tree{"a": bad}}},
		{`defaultTags["a=b"]`, tree{"defaultTags": tree{"a=b": ""}}},
		{`defaultTags["aws:a"]`, tree{"defaultTags": tree{"aws:a": ""}}},
		{"defaultLoadBalancerScheme", tree{"defaultLoadBalancerScheme": "public"}},
		{"defaultTargetType", tree{"defaultTargetType": "pod"}},
		{"logLevel", tree{"logLevel": "warn"}},
		{"serviceMonitor.namespace", tree{"serviceMonitor": tree{"namespace": "a.b"}}},
		{"serviceMonitor.additionalLabels.a", tree{"serviceMonitor": tree{"additionalLabels": tree{"a": "b c"}}}},
		{"serviceMonitor.interval", tree{"serviceMonitor": tree{"interval": "30"}}},
		{"serviceMonitor.scrapeTimeout", tree{"serviceMonitor": tree{"scrapeTimeout": "1.5s"}}},
	} {
		t.Run(c.path, func(t *testing.T) {
			_, problems := decoded(t, c.inputs).Apply(nil)
			assert.Equal(t, []string{c.path}, paths(problems))
			assert.NotContains(t, problems.Error(), "hunter2")
		})
	}
}

func TestUnknownSettingsAreNotRefused(t *testing.T) {
	_, problems := decoded(t, prop.Map(settingstest.Every(), func(prop.Path, any) any { return unknown }).(tree)).Apply(nil)
	assert.Empty(t, problems)
}
