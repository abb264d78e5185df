package crd

import (
	"cmp"

	"github.com/Masterminds/semver/v3"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/values"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// Upstream's CRDs do not say which release they are from, so awslbc notes it as it applies one.
// These annotations are a stored format.
const (
	annotationApp   = "awslbc/app-version"
	annotationChart = "awslbc/chart-version"
)

// Release is a chart's two versions.
type Release struct {
	App   string `json:"app"`
	Chart string `json:"chart"`
}

// ReleaseOf reads the labels of an object that the chart has rendered.
func ReleaseOf(labels map[string]string) Release {
	return Release{App: labels["app.kubernetes.io/version"], Chart: chart.VersionIn(labels[manifest.LabelChart])}
}

// Stamped returns a copy of a definition that says which release it is from.
func Stamped(definition manifest.Object, release Release) manifest.Object {
	stamped := manifest.Object(values.Copy(definition))
	stamped.Annotate(annotationApp, release.App)
	stamped.Annotate(annotationChart, release.Chart)
	return stamped
}

func stampOf(definition manifest.Object) Release {
	return Release{App: definition.Annotation(annotationApp), Chart: definition.Annotation(annotationChart)}
}

func (r Release) known() bool { return r.Chart != "" }

// after goes by the controller's version first, since a fork may number its chart as it likes.
func (r Release) after(other Release) bool {
	return r.known() && cmp.Or(compare(r.App, other.App), compare(r.Chart, other.Chart)) > 0
}

// compare takes what is not a version for equal to anything.
func compare(a, b string) int {
	left, leftErr := semver.NewVersion(a)
	right, rightErr := semver.NewVersion(b)
	if leftErr != nil || rightErr != nil {
		return 0
	}
	return left.Compare(right)
}
