package upstream

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/internal/testkit/settingstest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/settings"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/valuecheck"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/values"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

const role = "arn:aws:iam::111122223333:role/lbc"

func decoded(t *testing.T, inputs tree) (a settings.Args) {
	t.Helper()
	require.Empty(t, prop.Decode(inputs, &a))
	return a
}

func take(in *settings.Controller, o manifest.Object) {
	switch o.Text("kind") {
	case manifest.KindDeployment:
		in.Deployment = o
	case manifest.KindServiceAccount:
		in.ServiceAccount = o
	}
}

// running returns what Helm would install, with what Helm adds to it.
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
	return in
}

func TestTheChartReadsEverySetting(t *testing.T) {
	c, args := loadChart(t), decoded(t, settingstest.Every())
	merged, problems := args.Apply(nil)
	require.Empty(t, problems)
	assert.Empty(t, valuecheck.Unread(c, merged.Values))
	assert.Empty(t, args.Unsupported(c.Version(), func(path ...string) bool { return valuecheck.Reads(c, path...) }))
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
