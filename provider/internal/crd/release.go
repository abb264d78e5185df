package crd

import (
	"cmp"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/values"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// Upstream's CRDs do not say which release they are from, so awslbc adds these annotations when it applies one. They
// are a stored format.
const (
	annotationApp   = "awslbc/app-version"
	annotationChart = "awslbc/chart-version"
)

// Release is a chart's appVersion and version.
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

// after reports whether r is a later release than other. It compares the controllers' versions first, because a fork
// can number its chart as it likes.
func (r Release) after(other Release) bool {
	return r.known() && cmp.Or(manifest.CompareVersions(r.App, other.App), manifest.CompareVersions(r.Chart, other.Chart)) > 0
}
