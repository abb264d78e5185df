package adoption

import (
	"fmt"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// Versions says which chart the inputs give, and whether they name a version or leave it to a default.
type Versions struct {
	Chart      string `json:"chart"`
	ChartAsked bool   `json:"chartAsked,omitempty"`
	TagAsked   bool   `json:"tagAsked,omitempty"`
}

// checkVersion refuses an adoption that would change the chart or the controller unasked.
func (k Candidate) checkVersion() error {
	running, asked := k.in.Running, k.Versions
	if manifest.Ours(running) && k.in.Foreign()[k.in.DeploymentRef()] == nil {
		return nil
	}
	image := manifest.PodContainer(running.Spec.Template.Spec).Image
	runningChart, controller := chart.VersionIn(running.Labels[manifest.LabelChart]), lbc.VersionOfImage(image)
	nextChart, _, _ := strings.Cut(asked.Chart, "+")
	sameChart, sameController := runningChart == nextChart, controller == k.ImageVersion

	switch {
	case asked.ChartAsked && !sameChart:
		return nil
	case runningChart != "" && !sameChart:
		return fmt.Errorf("chart.version: the running controller is of chart %s, and adopting it with no version would change it and its "+
			"CRDs to the default, %s. %s", runningChart, nextChart, pinAdvice(runningChart, nextChart))
	case sameController || asked.TagAsked:
		return nil
	}

	if sameChart {
		return fmt.Errorf("image.tag: the running controller has the image %s, and adopting it would change that to chart %s's own "+
			"version, %s. Set image.tag to the running tag to keep it, or to \"v%[3]s\" to change it", image, nextChart, k.Controller)
	}
	return fmt.Errorf("chart.version: the running controller has the image %s, and adopting it with no version would change it to "+
		"the default, %s. Set chart.version to that image's chart to keep it, or to %[2]q to change it", image, nextChart)
}

func pinAdvice(running, next string) string {
	if version, err := semver.NewVersion(running); err != nil || chart.OlderThan(version, chart.OldestVersion) {
		return fmt.Sprintf("awslbc needs chart %s or later, so set `chart: { version: %q }`, or another such version, to upgrade it",
			chart.OldestVersion, next)
	}
	return fmt.Sprintf("Set `chart: { version: %q }` to keep it, or %q to change it in the same step", running, next)
}
