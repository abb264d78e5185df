package upstream

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/rendercheck"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// example expects one problem or one warning that starts with the text, or neither.
type example struct {
	name             string
	given            tree
	problem, warning string
}

func (e example) expect(t *testing.T, warnings, problems problem.List) {
	t.Helper()
	check := func(list problem.List, want string) {
		if want == "" {
			assert.Empty(t, list)
		} else if assert.Len(t, list, 1) {
			text := list[0].String()
			assert.Equal(t, want, text[:min(len(text), len(want))])
		}
		assert.NotContains(t, list.Error(), "hunter2")
	}
	check(problems, e.problem)
	check(warnings, e.warning)
}

func checkObjects(t *testing.T, examples []example) {
	c := loadChart(t)
	for _, e := range examples {
		t.Run(e.name, func(t *testing.T) {
			warnings, problems := rendercheck.Objects(checkable(t, c, e.given))
			e.expect(t, warnings, problems)
		})
	}
}

func TestObjectsAreHeldToTheKubernetesTypes(t *testing.T) {
	checkObjects(t, []example{
		{name: "the defaults"},
		{name: "every optional object", given: tree{
			"enableCertManager": true, "autoscaling": tree{"enabled": true}, "serviceMonitor": tree{"enabled": true},
			"podDisruptionBudget": tree{"maxUnavailable": "50%"}, "resources": tree{"limits": tree{"cpu": 0.5, "memory": "1Gi"}},
		}},
		{name: "an enum is left to the API server", given: tree{"dnsPolicy": "Sometimes"}},
		{name: "unknowns", given: tree{"replicaCount": prop.Unknown{}, "tolerations": prop.Unknown{}, "resources": tree{"limits": tree{"cpu": prop.Unknown{}}}}},
		{"a value under another name", tree{"replicaCount": "three"},
			"values.replicaCount: puts a string in spec.replicas of the Deployment; pass a whole number", ""},
		{"a secret and an unknown in the wrong shape", tree{"nodeSelector": []any{secret("hunter2"), prop.Unknown{}}}, "values.nodeSelector: puts a list", ""},
		{"a fraction", tree{"revisionHistoryLimit": 1.5}, "values.revisionHistoryLimit: puts a number with a fraction", ""},
		{"a label on every object", tree{"additionalLabels": tree{"cost": int64(7)}, "serviceMonitor": tree{"enabled": true}}, "values.additionalLabels.cost: ", ""},
		{"a label on a custom resource", tree{"serviceMonitor": tree{"enabled": true, "additionalLabels": tree{"on": true}}},
			"values.serviceMonitor.additionalLabels.on: puts a boolean in metadata.labels.on of the ServiceMonitor; pass a string", ""},
		{"one of two equal values", tree{"hostNetwork": true, "nodeSelector": tree{"spot": true}}, "values.nodeSelector.spot: ", ""},
		{"a secret quantity", tree{"resources": tree{"limits": tree{"memory": secret("hunter2")}}},
			"values.resources.limits.memory: puts a string in spec.template.spec.containers[0].resources.limits.memory of the Deployment; pass a quantity", ""},
		{"a map for a list", tree{"tolerations": tree{"key": "a", "value": nil}}, "values.tolerations: puts an object", ""},
		{"an item after the chart's own", tree{"extraVolumes": []any{tree{"name": "a", "secret": tree{"optional": "maybe"}}}}, "values.extraVolumes[0].secret.optional: ", ""},
		{"text that YAML reads as a number", tree{"dnsPolicy": "123"}, "values.dnsPolicy: is text that the chart writes without quotes", ""},
		{"a field in Python's spelling", tree{"topologySpreadConstraints": []any{tree{"max_skew": int64(1)}}}, "", "values.topologySpreadConstraints[0].max_skew: " +
			"becomes spec.template.spec.topologySpreadConstraints[0].max_skew of the Deployment, a field that awslbc does not know; did you mean maxSkew?"},
		{"an unknown field", tree{"resources": tree{"limit": tree{"cpu": "1"}}}, "", "values.resources.limit: becomes spec.template.spec.containers[0].resources.limit"},
	})
}

func TestFlagsAreHeldToTheController(t *testing.T) {
	checkObjects(t, []example{
		{"J9", tree{"syncPeriod": "fortnightly"}, `values.syncPeriod: the controller would crash on "fortnightly" in --sync-period; pass a duration`, ""},
		{"a secret", tree{"syncPeriod": secret("hunter2")}, "values.syncPeriod: the controller would crash on this secret value", ""},
		{"a plain flag beside a secret one", tree{"region": "{{ .Values.global.region }}", "global": tree{"region": secret("hunter2")}, "syncPeriod": "1"},
			`values.syncPeriod: the controller would crash on "1"`, ""},
		{"a pair that the flag would split", tree{"vpcTags": tree{"Name": "a,b=c"}}, "values.vpcTags.Name: would not reach the controller as written", ""},
		{"a pair that would lose its quote", tree{"vpcTags": tree{"Name": `main"`}}, "values.vpcTags.Name: would not reach", ""},
		{name: "a pair with what YAML would cut", given: tree{"vpcTags": tree{"Name": "main #2", "team: a": "b"}}},
		{"a name read from a file, with its line break", tree{"defaultSSLPolicy": "ELBSecurityPolicy-2016-08\n"}, "values.defaultSSLPolicy: has a line break", ""},
		{"a name with a comment", tree{"watchNamespace": "shop # only"}, "values.watchNamespace: has a line break or a stray space", ""},
		{"two namespaces", tree{"watchNamespace": "shop,blog"}, `values.watchNamespace: "shop,blog" is not the name of a namespace`, ""},
		{"an address that ends in a space", tree{"awsApiEndpoints": "ec2=https://a "}, "values.awsApiEndpoints: has a line break or a stray space", ""},
		{"a secret tag key", tree{"externalManagedTags": []any{secret("hunter2")}, "defaultTags": tree{"hunter2": "a"}}, "values.externalManagedTags: this secret value is also in", ""},
		{"while the cluster's name is unknown", tree{"clusterName": prop.Unknown{}, "awsMaxRetries": "many"}, "values.awsMaxRetries: ", ""},
		{name: "unknowns", given: tree{"syncPeriod": prop.Unknown{}, "defaultTargetType": prop.Unknown{}, "webhookBindPort": prop.Unknown{}, "metricsBindAddr": ":9443"}},
		{name: "an unknown gate value", given: gates(tree{"EnableRGTAPI": prop.Unknown{}})},
		{name: "a variable that the kubelet fills in", given: tree{"syncPeriod": "$(PERIOD)", "env": tree{"PERIOD": "1h"}}},
		{"a level that it takes for info", tree{"logLevel": "error"}, "", `values.logLevel: the controller takes "error" for "info"`},

		{"a misspelt gate", gates(tree{"enableRgtApi": true}), "values.controllerConfig.featureGates.enableRgtApi: is not a feature gate of " +
			"controller " + lbc.Newest + ", whose pods would crash on it; did you mean EnableRGTAPI?", ""},
		{"a gate before its time", tagged("v2.12.0", gates(tree{"ALBGatewayAPI": true})), "values.controllerConfig.featureGates.ALBGatewayAPI: is not " +
			"a feature gate of controller 2.12.0, whose pods would crash on it; it needs controller 2.13.0 or later", ""},
		{name: "a gate that was renamed since", given: tagged("v2.16.0@sha256:0123", gates(tree{"AGAController": true}))},
		{"a gate of a newer controller", tagged("v99.0.0", gates(tree{"Teleport": true})), "", "values.controllerConfig.featureGates.Teleport: "},
		{"a gate of a build of one's own", tagged("v2.8.0-ours", gates(tree{"Teleport": true})), "", "values.controllerConfig.featureGates.Teleport: "},
		{"a flag that the image is too old for", tagged("v2.10.1", tree{"defaultLoadBalancerScheme": "internal"}), "values.defaultLoadBalancerScheme: needs controller 2.11.0", ""},
		{"a flag of 3.8 for the image before it", tagged("v3.7.1", tree{"quicCidEncryptionUsePodIdentity": true}),
			"values.quicCidEncryptionUsePodIdentity: needs controller 3.8.0", ""},
		{name: "a tag that was not yet the controller's", given: tagged("v2.12.0", tree{"defaultTags": tree{"gateway.k8s.aws.alb/stack": "a"}})},

		{"no port", tree{"webhookBindPort": int64(70000)}, `values.webhookBindPort: "70000" is not a port`, ""},
		{"an address with no colon", tree{"metricsBindAddr": "8080"}, "values.metricsBindAddr: the controller would crash", ""},
		{name: "metrics off", given: tree{"metricsBindAddr": "0", "webhookBindPort": int64(8080)}},
		{"the webhook on the port of the metrics", tree{"webhookBindPort": int64(8080)}, "values.webhookBindPort: gives two", ""},
		{"the metrics on the port of the webhook", tree{"metricsBindAddr": ":9443"}, "values.metricsBindAddr: gives two", ""},
	})
}

func TestShapesAreCheckedBeforeTheRender(t *testing.T) {
	c := loadChart(t)
	for _, e := range []example{
		{"J6", tree{"defaultTags": []any{"team:web"}}, `values.defaultTags: is a list, but the chart wants a map of names to values, such as {team: "web"}`, ""},
		{"env as Kubernetes writes it", tree{"env": []any{tree{"name": "A", "value": secret("hunter2")}}}, "values.env: is a list", ""},
		{"gates as the flag takes them", tree{"controllerConfig": tree{"featureGates": "A=true"}}, "values.controllerConfig.featureGates: is a string", ""},
		{name: "what is empty or unknown", given: tree{"defaultTags": []any{}, "env": "", "vpcTags": prop.Unknown{}, "tolerations": tree{}, "podDisruptionBudget": false}},
		{name: "a string that the chart joins", given: tree{"externalManagedTags": "a,b"}},
		{"a string for a map", tree{"image": "lbc:v3"}, "", "values.image: is a string, but the chart wants a map"},
		{"a map for a list", tree{"tolerations": tree{"key": "a"}}, "", "values.tolerations: is a map, but the chart wants a list"},
		{"a boolean in quotes", tree{"enableShield": "false"}, "values.enableShield: is a string, which the chart ignores", ""},
		{"a switch in quotes, which a template takes for on", tree{"hostNetwork": "false"}, `values.hostNetwork: is the text "false"`, ""},
		{name: "one that is meant to be on", given: tree{"hostNetwork": "true"}},
		{"a list for a string", tree{"watchNamespace": []any{"a", "b"}}, "values.watchNamespace: is a list", ""},
	} {
		t.Run(e.name, func(t *testing.T) {
			warnings, problems := rendercheck.Shapes(valuesFor(c, e.given))
			e.expect(t, warnings, problems)
		})
	}
	t.Run("a list for which older charts have the default {}", func(t *testing.T) {
		v := valuesFor(c, tree{"topologySpreadConstraints": []any{tree{"maxSkew": int64(1)}}})
		v.Defaults = tree{"topologySpreadConstraints": tree{}}
		warnings, problems := rendercheck.Shapes(v)
		example{}.expect(t, warnings, problems)
	})
}

func BenchmarkChecks(b *testing.B) {
	objects, v := checkable(b, loadChart(b), gates(tree{"EnableRGTAPI": true}))
	for b.Loop() {
		_, _ = rendercheck.Shapes(v)
		_, _ = rendercheck.Objects(objects, v)
	}
}
