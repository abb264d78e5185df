package settings

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// InputsToCopy returns the inputs that give the component the names and the location of
// a running controller. Each is one line, in a form that TypeScript and YAML both read.
func InputsToCopy(deployment manifest.Object) []string {
	selector, fullName := deployment.Map("spec", "selector", "matchLabels"), deployment.Ref().Name
	release, name := cmp.Or(selector.Text(manifest.LabelInstance), chart.Name), cmp.Or(selector.Text(manifest.LabelName), chart.Name)

	lines := []string{fmt.Sprintf("releaseName: %q", release), fmt.Sprintf("namespace: %q", deployment.Ref().Namespace)}
	for _, flag := range []string{lbc.FlagClusterName, lbc.FlagRegion, lbc.FlagVPC, lbc.FlagIngressClass} {
		if value := manifest.Flag(deployment, flag); value != "" {
			// The input has the name of the chart value that sets the flag.
			known, _ := lbc.FlagNamed(flag)
			lines = append(lines, fmt.Sprintf("%s: %q", known.Value, value))
		}
	}

	// By default the chart names the Deployment after the release, and adds its own name if that lacks it.
	if !strings.Contains(release, chart.Name) {
		release += "-" + chart.Name
	}
	if name != chart.Name || fullName != release {
		lines = append(lines, fmt.Sprintf("values: { nameOverride: %q, fullnameOverride: %q }", name, fullName))
	}
	return lines
}
