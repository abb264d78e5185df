package settings

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/rendercheck"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// oldestChart is the first that awslbc installs, so an older one is not worth copying.
var oldestChart = semver.MustParse(chart.OldestVersion)

// Controller is the objects that hold a live install's names. ServiceAccount is nil if there is none.
type Controller struct{ Deployment, ServiceAccount manifest.Object }

// InputsToCopy states the inputs that give the objects of a live install their present names, one
// a line, as TypeScript and YAML both write them.
func InputsToCopy(live Controller) (lines []string) {
	deployment, flags := live.Deployment, rendercheck.Command(live.Deployment).Flags
	labels := deployment.Map("metadata", "labels")
	selector := deployment.Map("spec", "selector", "matchLabels")
	release := cmp.Or(selector.Text(manifest.LabelInstance), labels.Text(manifest.LabelInstance), chart.Name)
	name := cmp.Or(selector.Text(manifest.LabelName), chart.Name)

	// field is empty for a value that the input would have anyway.
	field := func(input, value, fallback string) []string {
		if value == "" || value == fallback {
			return nil
		}
		return []string{fmt.Sprintf("%s: %q", input, value)}
	}
	nest := func(input string, fields []string) {
		if len(fields) > 0 {
			lines = append(lines, fmt.Sprintf("%s: { %s }", input, strings.Join(fields, ", ")))
		}
	}
	for _, input := range [][3]string{
		{"releaseName", release},
		{"namespace", deployment.Ref().Namespace},
		{"clusterName", flags[lbc.FlagClusterName].V},
		{"region", flags["aws-region"].V},
		{"vpcId", flags["aws-vpc-id"].V},
		{"ingressClass", flags[lbc.FlagIngressClass].V, lbc.DefaultIngressClass},
	} {
		lines = append(lines, field(input[0], input[1], input[2])...)
	}
	if v, err := semver.StrictNewVersion(chart.VersionIn(labels.Text(manifest.LabelChart))); err == nil && !v.LessThan(oldestChart) {
		nest("chart", field("version", v.String(), ""))
	}
	if account := deployment.Text("spec", "template", "spec", "serviceAccountName"); live.ServiceAccount.Text("metadata", "labels", manifest.LabelInstance) == release {
		nest("serviceAccount", field("name", account, deployment.Ref().Name))
	} else {
		nest("serviceAccount", append([]string{"create: false"}, field("name", account, "")...))
	}
	nest("values", append(field("nameOverride", name, chart.Name), field("fullnameOverride", deployment.Ref().Name, fullName(release, name))...))
	return lines
}

// fullName is the chart's name for the Deployment when there is no fullnameOverride.
func fullName(release, name string) string {
	if !strings.Contains(release, name) {
		release += "-" + name
	}
	return strings.TrimSuffix(release[:min(len(release), 63)], "-")
}
