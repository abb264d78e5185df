package upstream

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/internal/testkit/settingstest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/dropped"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/render"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/values"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// comparison compares the chart's objects for one set of values with the inputs of another.
func comparison(t *testing.T, c *chart.Chart, live, given tree) dropped.Request {
	named := tree{"clusterName": "demo"}
	req := dropped.Request{Given: values.Merge(named, given), Defaults: c.Defaults(), Render: func(given tree) ([]manifest.Object, error) {
		return render.Plain(c, "aws-load-balancer-controller", "kube-system", given)
	}}
	var err error
	req.Live, err = req.Render(values.Merge(named, live))
	require.NoError(t, err)
	return req
}

// lost lists the settings of a report, with a mark on those that stop an adoption.
func lost(t *testing.T, req dropped.Request) (report dropped.Report, names []string) {
	report, err := dropped.Find(req)
	require.NoError(t, err)
	for _, s := range report.Settings {
		name := strings.TrimPrefix(s.Input, "values.")
		if name == "" {
			name = strings.Trim(s.Where[strings.LastIndexAny(s.Where, ".[")+1:], `"]`)
		}
		if s.Stops {
			name += "!"
		}
		names = append(names, name)
	}
	return report, names
}

func TestEachDroppedSettingIsNamedWithNoRecordOfHelms(t *testing.T) {
	c := loadChart(t)
	withRole := tree{"serviceAccount": tree{"annotations": tree{manifest.AnnotationRole: role}}}
	for name, row := range map[string]struct {
		live, given tree
		iam         bool
		want        []string
	}{
		"the defaults":          {},
		"a role":                {live: withRole, want: []string{`serviceAccount.annotations["eks.amazonaws.com/role-arn"]!`}},
		"a role that iam gives": {live: withRole, iam: true},
		"M4": {
			live: tree{"ingressClassParams": tree{"spec": tree{"inboundCIDRs": []any{"10.0.0.0/8"}}}, "clusterSecretsPermissions": tree{"allowAllSecrets": true}},
			want: []string{"clusterSecretsPermissions.allowAllSecrets!", "ingressClassParams.spec.inboundCIDRs!"},
		},
		"M5": {live: tree{"podDisruptionBudget": tree{"maxUnavailable": int64(1)}}, want: []string{"podDisruptionBudget.maxUnavailable"}},
		"what is switched off": {
			live: tree{"enableServiceMutatorWebhook": false, "createIngressClassResource": false, "webhookConfig": tree{"disableIngressValidation": true}},
			want: []string{"createIngressClassResource!", "enableServiceMutatorWebhook!", "webhookConfig.disableIngressValidation!"},
		},
		"the webhooks": {
			live: tree{"serviceMutatorWebhookConfig": tree{"failurePolicy": "Ignore"}, "objectSelector": tree{"matchLabels": tree{"a": "b"}}},
			want: []string{"objectSelector.matchLabels.a!", "serviceMutatorWebhookConfig.failurePolicy!"},
		},
		"the pods": {
			live: tree{
				"env": tree{"TOKEN": "hunter2"}, "envSecretName": "keys", "hostNetwork": true, "logLevel": "debug", "replicaCount": int64(3),
				"extraVolumes": []any{tree{"name": "ca", "emptyDir": tree{"medium": "Memory"}}}, "tolerations": []any{tree{"operator": "Exists"}},
			},
			want: []string{"env.TOKEN!", "envSecretName!", "extraVolumes!", "hostNetwork!", "logLevel", "replicaCount", "tolerations"},
		},
		"an autoscaler":  {live: tree{"autoscaling": tree{"enabled": true, "maxReplicas": int64(9)}}, want: []string{"autoscaling.enabled", "autoscaling.maxReplicas"}},
		"one tag of two": {live: tree{"defaultTags": tree{"a": "1", "b": "2"}}, given: tree{"defaultTags": tree{"a": "3"}}, want: []string{"defaultTags.b!"}},
		"changes that were asked for": {
			live:  tree{"replicaCount": int64(4), "tolerations": []any{tree{"key": "a"}, tree{"key": "b"}}, "clusterSecretsPermissions": tree{"allowAllSecrets": true}},
			given: tree{"replicaCount": int64(2), "tolerations": []any{tree{"key": "c"}}, "clusterSecretsPermissions": tree{"allowAllSecrets": false}, "hostNetwork": true},
		},
		"a blank that was copied": {live: tree{"watchNamespace": "shop"}, given: tree{"watchNamespace": nil}, want: []string{"watchNamespace!"}},
	} {
		t.Run(name, func(t *testing.T) {
			req := comparison(t, c, row.live, row.given)
			req.GivesRole = row.iam
			report, names := lost(t, req)
			assert.ElementsMatch(t, row.want, names)
			assert.NotContains(t, report.String(), "hunter2")
		})
	}
}

func TestTheValuesToPasteKeepEveryTypedSetting(t *testing.T) {
	every, _ := decoded(t, settingstest.Every()).Apply(nil)
	req := comparison(t, loadChart(t), every.Values, nil)
	report, names := lost(t, req)
	require.Greater(t, len(names), 15)

	req.Given = values.Merge(req.Given, report.Values)
	_, names = lost(t, req)
	assert.Empty(t, names)
}

func TestWhatNoValueSetsIsNamedByItsField(t *testing.T) {
	c := loadChart(t)
	edited := func() dropped.Request {
		req := comparison(t, c, nil, nil)
		for _, o := range req.Live {
			if container := manifest.Container(o); container != nil {
				container["args"] = append(container["args"].([]any), "--leader-election-id=a")
				container["workingDir"], container["terminationMessagePolicy"] = "/tmp", "File"
			}
		}
		return req
	}
	_, names := lost(t, edited())
	assert.ElementsMatch(t, []string{"leader-election-id!", "workingDir!"}, names)

	t.Run("unless another manager keeps it", func(t *testing.T) {
		req := edited()
		i := slices.IndexFunc(req.Live, func(o manifest.Object) bool { return manifest.Container(o) != nil })
		fields := tree{"f:spec": tree{"f:template": tree{"f:spec": tree{"f:containers": tree{`k:{"name":"` + chart.Name + `"}`: tree{"f:workingDir": tree{}}}}}}}
		req.Live[i].Set([]any{tree{"manager": "policy", "fieldsV1": fields}}, "metadata", "managedFields")
		_, names := lost(t, req)
		assert.Equal(t, []string{"leader-election-id!"}, names)
	})
	t.Run("and at an upgrade only a flag stops it", func(t *testing.T) {
		req := edited()
		req.Upgrade = true
		_, names := lost(t, req)
		assert.ElementsMatch(t, []string{"leader-election-id!", "workingDir"}, names)

		req.Manifest = req.Live
		_, names = lost(t, req)
		assert.Equal(t, []string{"leader-election-id!"}, names, "Helm's record shows what the old chart did by itself")
	})
}
