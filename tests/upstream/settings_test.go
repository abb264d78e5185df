package upstream

import (
	"cmp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/render"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/settings"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/settings/settingstest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/valuecheck"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/values"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

const role = "arn:aws:iam::111122223333:role/lbc"

func decoded(t *testing.T, inputs tree) (a settings.Args) {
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

func take(in *settings.Controller, o manifest.Object) {
	switch o.Text("kind") {
	case manifest.KindDeployment:
		in.Deployment = o
	case manifest.KindServiceAccount:
		in.ServiceAccount = o
	}
}

// running returns what Helm would install, with what Helm and the API server add to it.
func running(t *testing.T, c *chart.Chart, release string, given tree) (in settings.Controller) {
	t.Helper()
	objects, err := c.Render(chart.Release{Name: release, Namespace: "kube-system"}, values.Merge(tree{
		"clusterName": "demo", "webhookTLS": tree{"caCert": "a", "cert": "a", "key": "a"},
	}, given))
	require.NoError(t, err)
	for _, o := range objects {
		manifest.Normalize(o)
		manifest.Object(o).Annotate("meta.helm.sh/release-name", release)
		take(&in, o)
	}
	in.Deployment.Annotate("deployment.kubernetes.io/revision", "1")
	spec := in.Deployment.Map("spec", "template", "spec")
	spec["dnsPolicy"] = cmp.Or(spec.Text("dnsPolicy"), "ClusterFirst")
	return in
}

func planned(t *testing.T, c *chart.Chart, inputs, given tree) (m settings.Merged, in settings.Controller) {
	t.Helper()
	m, problems := decoded(t, inputs).Apply(values.Merge(tree{"clusterName": "demo"}, given))
	require.Empty(t, problems)
	result, err := render.Render(render.Request{Chart: c, ReleaseName: "aws-load-balancer-controller", Namespace: "kube-system", Values: m.Values, SkipCRDs: true})
	require.NoError(t, err)
	for _, child := range result.Children {
		take(&in, child.Object)
	}
	return m, in
}

func TestTheChartReadsEverySetting(t *testing.T) {
	c, args := loadChart(t), decoded(t, settingstest.Every())
	merged, problems := args.Apply(nil)
	require.Empty(t, problems)
	assert.Empty(t, valuecheck.Unread(c, merged.Values))
	assert.Empty(t, args.Unsupported(c.Version(), func(path ...string) bool { return valuecheck.Reads(c, path...) }))
}

func TestDroppedSettingsAreWarnedOf(t *testing.T) {
	withRole := tree{"serviceAccount": tree{"annotations": tree{manifest.AnnotationRole: role}}}
	const roleInput = `serviceAccount.annotations["eks.amazonaws.com/role-arn"]`
	every, _ := decoded(t, settingstest.Every()).Apply(nil)
	chart := loadChart(t)
	for _, c := range []struct {
		name                string
		live, inputs, given tree
		iam                 bool
		want                []string
		says                string
	}{
		{name: "the defaults"},
		{name: "the same settings", live: every.Values, inputs: settingstest.Every()},
		{name: "J3", live: withRole, want: []string{roleInput}, says: role},
		{name: "a role that iam gives", live: withRole, iam: true},
		{name: "a role that is not yet known", live: withRole, inputs: tree{"serviceAccount": tree{"annotations": tree{manifest.AnnotationRole: unknown}}}},
		{name: "an account that stays the program's", live: withRole, inputs: tree{"serviceAccount": tree{"create": false, "name": "aws-load-balancer-controller"}}},
		{name: "an account left for the default one", live: withRole, inputs: tree{"serviceAccount": tree{"create": false}}, want: []string{roleInput, "serviceAccount.name"}},
		{name: "every typed setting", live: every.Values, want: []string{
			"serviceAccount.name", `serviceAccount.annotations["example.com/Owner"]`, "defaultLoadBalancerScheme", `defaultTags["Cost Centre"]`,
			"defaultTargetType", "featureGates.EnableRGTAPI", "ingressClass", "logLevel", "replicaCount", "image.repository", "resources.limits.cpu",
			"resources.requests.cpu", `nodeSelector["kubernetes.io/os"]`, "affinity", "priorityClassName", "tolerations", "topologySpreadConstraints",
		}, says: "the flag --ingress-class=internal"},
		{name: "values", live: tree{
			"env": tree{"TOKEN": "hunter2"}, "envSecretName": "keys", "awsApiEndpoints": "ec2=http://a:hunter2@localhost", "hostNetwork": true,
			"podAnnotations": tree{"a": "hunter2"}, "podLabels": tree{"b": "c"}, "extraVolumeMounts": []any{tree{"name": "ca", "mountPath": "/ca"}},
		}, want: []string{
			"values.awsApiEndpoints", "values.env.TOKEN", "values.envSecretName", "values.envSecretName", "values.extraVolumeMounts", "values.hostNetwork",
			"values.podAnnotations.a", "values.podLabels.b",
		}},
		{name: "one tag of two", live: tree{"defaultTags": tree{"a": "1", "b": "2"}}, inputs: tree{"defaultTags": tree{"a": secret("3")}}, want: []string{"defaultTags.b"}},
		{name: "a change that was asked for", live: tree{"replicaCount": int64(4), "logLevel": "debug"}, inputs: tree{"replicaCount": int64(3), "logLevel": "info"}},
		{name: "replicas that an autoscaler set", live: tree{"replicaCount": int64(4)}, given: tree{"autoscaling": tree{"enabled": true}}},
		{name: "unknown values", live: tree{"vpcId": "vpc-1", "env": tree{"A": "b"}, "defaultTags": tree{"a": "b"}},
			given: tree{"clusterName": unknown, "vpcId": unknown, "env": unknown, "defaultTags": unknown, "image": tree{"tag": unknown}}},
		{name: "beside an unknown cluster", live: tree{"vpcId": "vpc-1", "logLevel": "debug"},
			given: tree{"clusterName": unknown, "vpcId": unknown}, want: []string{"logLevel"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			merged, next := planned(t, chart, c.inputs, c.given)
			warnings := merged.Dropped(running(t, chart, "aws-load-balancer-controller", c.live), next, c.iam)
			assert.Equal(t, c.want, paths(warnings))
			assert.Contains(t, warnings.Error(), c.says)
			assert.NotContains(t, warnings.Error(), "hunter2")
		})
	}

	t.Run("flags added by hand", func(t *testing.T) {
		live := running(t, chart, "aws-load-balancer-controller", nil)
		container := manifest.Container(live.Deployment)
		container["args"] = append(container["args"].([]any), "--leader-election-id=a", "--sync-period", "1h")
		merged, next := planned(t, chart, nil, nil)
		assert.Equal(t, "values: the running install has the flag --leader-election-id, which the chart has no value for, so it would be dropped\n"+
			"values.syncPeriod: the running install has the flag --sync-period=1h, which these inputs would drop; set it to keep it",
			merged.Dropped(live, next, false).Error())
	})
}

func TestInputsToCopyKeepTheNames(t *testing.T) {
	chart := loadChart(t)
	for _, c := range []struct {
		name, release string
		given         tree
		want          string
	}{
		{"a generated name", "lbc-1a2b3c4d", tree{"region": "eu-west-1", "vpcId": "vpc-1"},
			`releaseName: "lbc-1a2b3c4d"; namespace: "kube-system"; clusterName: "demo"; region: "eu-west-1"; vpcId: "vpc-1"; chart: { version: "` + lbc.NewestChart + `" }`},
		{"a name that is cut short", strings.Repeat("a", 53), nil,
			`releaseName: "` + strings.Repeat("a", 53) + `"; namespace: "kube-system"; clusterName: "demo"; chart: { version: "` + lbc.NewestChart + `" }`},
		{"overrides", "lbc", tree{"nameOverride": "a", "fullnameOverride": "b", "ingressClass": "c", "serviceAccount": tree{"name": "d"}},
			`releaseName: "lbc"; namespace: "kube-system"; clusterName: "demo"; ingressClass: "c"; chart: { version: "` + lbc.NewestChart + `" }; ` +
				`serviceAccount: { name: "d" }; values: { nameOverride: "a", fullnameOverride: "b" }`},
		{"an account of one's own, and no label of Helm's", "aws-load-balancer-controller", tree{"creator": "me", "serviceAccount": tree{"create": false, "name": "aws-load-balancer-controller"}},
			`releaseName: "` + "aws-load-balancer-controller" + `"; namespace: "kube-system"; clusterName: "demo"; serviceAccount: { create: false, name: "` + "aws-load-balancer-controller" + `" }`},
	} {
		t.Run(c.name, func(t *testing.T) {
			assert.Equal(t, c.want, strings.Join(settings.InputsToCopy(running(t, chart, c.release, c.given)), "; "))
		})
	}
}
