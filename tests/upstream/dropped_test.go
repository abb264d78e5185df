package upstream

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/internal/testkit/settingstest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/adoption/dropped"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/render"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/values"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// comparison compares an install that Helm made from some values with the inputs of another.
func comparison(t *testing.T, c *chart.Chart, live, given tree) dropped.Request {
	named := tree{"clusterName": "demo"}
	req := dropped.Request{Values: values.Merge(named, live), Given: values.Merge(named, given), Defaults: c.Defaults()}
	req.Render = func(given tree) ([]manifest.Object, error) { return render.Plain(c, release, "kube-system", given) }
	objects := func(given tree) []manifest.Object {
		objects, err := req.Render(given)
		require.NoError(t, err)
		return objects
	}
	req.Live, req.Manifest, req.Next = objects(req.Values), objects(req.Values), objects(req.Given)
	return req
}

func withoutRecord(req dropped.Request) dropped.Request {
	req.Manifest, req.Values = nil, nil
	return req
}

// lost lists the settings of a report, with a "!" after those that stop an adoption.
func lost(t *testing.T, req dropped.Request) (report dropped.Report, names []string) {
	report, err := dropped.Find(req)
	require.NoError(t, err)
	shorten := strings.NewReplacer("Deployment "+release+": ", "", "spec.template.spec.", "", "containers.controller.", "", " "+release, "", "would be ", "")
	for _, s := range report.Settings {
		name := strings.TrimPrefix(s.Input, "values.") + shorten.Replace(s.Field)
		if s.Stops {
			name += "!"
		}
		names = append(names, name)
	}
	assert.NotContains(t, report.String(), "hunter2")
	return report, names
}

func TestEachDroppedSettingIsNamed(t *testing.T) {
	c := loadChart(t)
	withRole := tree{"serviceAccount": tree{"annotations": tree{manifest.AnnotationRole: role}}}
	for name, row := range map[string]struct {
		live, given tree
		iam         bool
		// values are named with Helm's record, and fields without it.
		values, fields []string
	}{
		"the defaults": {},
		"a role": {
			live:   withRole,
			values: []string{`serviceAccount.annotations["eks.amazonaws.com/role-arn"]!`},
			fields: []string{`ServiceAccount: metadata.annotations["eks.amazonaws.com/role-arn"] removed!`},
		},
		"a role that iam gives": {live: withRole, iam: true},
		"M4": {
			live:   tree{"ingressClassParams": tree{"spec": tree{"inboundCIDRs": []any{"10.0.0.0/8"}}}, "clusterSecretsPermissions": tree{"allowAllSecrets": true}},
			values: []string{"clusterSecretsPermissions.allowAllSecrets!", "ingressClassParams.spec.inboundCIDRs!"},
			fields: []string{
				`ClusterRole-role: rules["get secrets"] removed!`, `ClusterRole-role: rules["list secrets"] removed!`,
				`ClusterRole-role: rules["watch secrets"] removed!`, "IngressClassParams alb: spec.inboundCIDRs[0] removed!",
				"IngressClass alb: spec.parameters.apiGroup removed!", "IngressClass alb: spec.parameters.kind removed!",
				"IngressClass alb: spec.parameters.name removed!",
			},
		},
		"M5": {
			live:   tree{"podDisruptionBudget": tree{"maxUnavailable": int64(1)}},
			values: []string{"podDisruptionBudget.maxUnavailable"},
			fields: []string{"PodDisruptionBudget removed"},
		},
		"what is switched off": {
			live:   tree{"enableServiceMutatorWebhook": false, "createIngressClassResource": false},
			values: []string{"createIngressClassResource!", "enableServiceMutatorWebhook!"},
			fields: []string{
				"IngressClass alb added!", "IngressClassParams alb added!",
				"MutatingWebhookConfiguration aws-load-balancer-webhook, webhook mservice.elbv2.k8s.aws added!",
			},
		},
		"a webhook's policy": {
			live:   tree{"serviceMutatorWebhookConfig": tree{"failurePolicy": "Ignore"}},
			values: []string{"serviceMutatorWebhookConfig.failurePolicy!"},
			fields: []string{"MutatingWebhookConfiguration aws-load-balancer-webhook, webhook mservice.elbv2.k8s.aws: failurePolicy would change!"},
		},
		"the pods": {
			live:   tree{"env": tree{"TOKEN": "hunter2"}, "hostNetwork": true, "logLevel": "debug", "replicaCount": int64(3)},
			values: []string{"env.TOKEN!", "hostNetwork!", "logLevel", "replicaCount"},
			fields: []string{"env.TOKEN.name removed!", "env.TOKEN.value removed!", "hostNetwork removed!", `args["log-level"] removed`, "spec.replicas would change"},
		},
		"a value that needs a later one": {
			live:   tree{"serviceMonitor": tree{"additionalLabels": tree{"a": "b"}, "enabled": true}},
			values: []string{"serviceMonitor.additionalLabels.a", "serviceMonitor.enabled"},
			fields: []string{"Service removed", "ServiceMonitor removed"},
		},
		"one tag of two": {
			live: tree{"defaultTags": tree{"a": "1", "b": "2"}}, given: tree{"defaultTags": tree{"a": "3"}},
			values: []string{"defaultTags.b!"},
			fields: []string{`args["default-tags"].b removed!`},
		},
		"changes that are asked for": {
			live:  tree{"replicaCount": int64(4), "priorityClassName": "high", "serviceAccount": tree{"name": release}},
			given: tree{"replicaCount": int64(3), "priorityClassName": "", "serviceAccount": tree{"name": "new"}, "hostNetwork": true},
		},
		"a change back to the default": {
			live: tree{"hostNetwork": true}, given: tree{"hostNetwork": false},
			fields: []string{"hostNetwork removed!"},
		},
		"a blank that was copied": {
			live: tree{"watchNamespace": "shop"}, given: tree{"watchNamespace": nil},
			values: []string{"watchNamespace!"},
			fields: []string{`args["watch-namespace"] removed!`},
		},
		"values that must not be pasted": {
			live:  tree{"image": tree{"tag": "v3.0.0"}, "webhookTLS": tree{"key": "hunter2"}, "enableCertManager": true, "keepTLSSecret": true, "unread": "a"},
			given: tree{"enableCertManager": false},
		},
	} {
		t.Run(name, func(t *testing.T) {
			req := comparison(t, c, row.live, row.given)
			req.GivesRole = row.iam
			_, names := lost(t, req)
			assert.ElementsMatch(t, row.values, names)
			_, names = lost(t, withoutRecord(req))
			assert.ElementsMatch(t, row.fields, names)
		})
	}
}

func TestTheValuesToPasteKeepEveryTypedSetting(t *testing.T) {
	every, _ := decoded(t, settingstest.Every()).Apply(nil)
	report, names := lost(t, comparison(t, loadChart(t), every.Values, nil))
	require.Greater(t, len(names), 15)
	assert.NotContains(t, report.String(), "To keep a field")

	_, names = lost(t, comparison(t, loadChart(t), every.Values, report.Values))
	assert.Empty(t, names)
}

func TestHelmsRecordIsCheckedAgainstTheLiveObjects(t *testing.T) {
	c := loadChart(t)
	req := comparison(t, c, tree{"watchNamespace": "shop", "defaultSSLPolicy": "old", "enableShield": false}, nil)
	req.Live = comparison(t, c, tree{"defaultSSLPolicy": "new", "enableShield": false}, nil).Live
	report, names := lost(t, req)
	assert.Equal(t, []string{"enableShield!", `args["default-ssl-policy"] removed!`}, names)
	assert.Equal(t, tree{"enableShield": false}, report.Values)

	t.Run("and explains nothing if the chart does not take its values", func(t *testing.T) {
		req := comparison(t, c, tree{"hostNetwork": true}, nil)
		req.Upgrade, req.Values["image"] = true, "not a map"
		_, names := lost(t, req)
		assert.Equal(t, []string{"hostNetwork removed!"}, names)
	})
}

func TestFieldsThatNoValueSets(t *testing.T) {
	c := loadChart(t)
	managed := tree{"f:spec": tree{"f:template": tree{"f:spec": tree{"f:containers": tree{`k:{"name":"` + chart.Name + `"}`: tree{"f:workingDir": tree{}}}}}}}
	managedBy := func(manager string) func(*dropped.Request) {
		return func(req *dropped.Request) {
			deployment(req.Live).Set([]any{tree{"manager": manager, "fieldsV1": managed}}, "metadata", "managedFields")
		}
	}
	const flag, directory, permission = `args["leader-election-id"] removed!`, "workingDir removed!", `ClusterRole-role: rules["get endpointslices.discovery.k8s.io"] added!`
	for name, row := range map[string]struct {
		edit func(*dropped.Request)
		want []string
	}{
		"edits by hand":             {managedBy("kubectl-edit"), []string{flag, directory, permission}},
		"another manager keeps one": {managedBy("policy"), []string{flag, permission}},
		"awslbc writes one itself": {
			func(req *dropped.Request) { manifest.Container(deployment(req.Next))["workingDir"] = "/tmp" }, []string{flag, permission},
		},
		"a post-renderer made them": {func(req *dropped.Request) { req.Manifest = req.Live }, []string{flag, directory, permission}},
		"the old chart made them":   {func(req *dropped.Request) { req.Upgrade, req.Manifest = true, req.Live }, []string{flag}},
		"an upgrade with no record": {func(req *dropped.Request) { req.Upgrade, req.Manifest = true, nil }, []string{flag, directory}},
		"the Deployment is deleted": {
			func(req *dropped.Request) {
				req.Live = slices.DeleteFunc(req.Live, func(o manifest.Object) bool { return manifest.Container(o) != nil })
			}, nil,
		},
	} {
		t.Run(name, func(t *testing.T) {
			req := comparison(t, c, nil, nil)
			container := manifest.Container(deployment(req.Live))
			container["args"] = append(container["args"].([]any), "--leader-election-id=a")
			container["workingDir"], container["terminationMessagePolicy"] = "/tmp", "File"
			for _, o := range req.Live {
				for _, rule := range o.Items("rules") {
					if slices.Equal(rule.Texts("resources"), []string{"endpointslices"}) {
						rule["verbs"] = slices.DeleteFunc(rule["verbs"].([]any), func(verb any) bool { return verb == "get" })
					}
				}
			}
			row.edit(&req)
			_, names := lost(t, req)
			assert.ElementsMatch(t, row.want, names)
		})
	}
}
