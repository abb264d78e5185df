package upstream

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/internal/testkit/settingstest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/render"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/settings"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/valuecheck"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/values"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

const role = "arn:aws:iam::111122223333:role/lbc"

func decoded(t *testing.T, inputs tree) (a settings.Args) {
	t.Helper()
	require.Empty(t, prop.Decode(inputs, &a))
	return a
}

func TestTheChartReadsEverySetting(t *testing.T) {
	c, args := loadChart(t), decoded(t, settingstest.Every())
	merged, problems := args.Apply(nil)
	require.Empty(t, problems)
	assert.Empty(t, valuecheck.Unread(c, merged.Values))
	assert.Empty(t, args.Unsupported(c.Version(), func(path ...string) bool { return valuecheck.Reads(c, path...) }))
}

func TestInputsToCopyKeepTheNames(t *testing.T) {
	const common = `namespace: "kube-system"; clusterName: "demo"; `
	long := strings.Repeat("a", 53)
	for name, row := range map[string]struct {
		release string
		given   tree
		want    string
	}{
		"the defaults": {release, nil, common + `ingressClass: "alb"`},
		"a generated name": {"lbc-1a2b3c4d", tree{"region": "eu-west-1", "vpcId": "vpc-1"},
			common + `region: "eu-west-1"; vpcId: "vpc-1"; ingressClass: "alb"`},
		"a name that is cut short": {long, nil,
			common + `ingressClass: "alb"; values: { nameOverride: "` + chart.Name + `", fullnameOverride: "` + long + `-aws-load" }`},
		"overrides": {"lbc", tree{"nameOverride": "a", "fullnameOverride": "b", "ingressClass": "c"},
			common + `ingressClass: "c"; values: { nameOverride: "a", fullnameOverride: "b" }`},
	} {
		t.Run(name, func(t *testing.T) {
			objects, err := render.Plain(loadChart(t), row.release, "kube-system", values.Merge(tree{"clusterName": "demo"}, row.given))
			require.NoError(t, err)
			assert.Equal(t, `releaseName: "`+row.release+`"; `+row.want, strings.Join(settings.InputsToCopy(deployment(objects)), "; "))
		})
	}
}
