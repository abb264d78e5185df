package chart

import (
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
)

const (
	// Name is the upstream chart's name.
	Name = lbc.Name
	// DefaultVersion is installed when none is given, and is the newest version tested.
	DefaultVersion = lbc.NewestChart
	// OldestVersion is the oldest chart version supported.
	OldestVersion = lbc.OldestChart
)

// OlderThan reports whether version comes before bound. A pre-release of bound does not count as older.
func OlderThan(version *semver.Version, bound string) bool {
	return version.LessThan(semver.MustParse(bound + "-0"))
}

// Labelled reports whether the value of a helm.sh/chart label names this chart, at any version.
func Labelled(label string) bool { return strings.HasPrefix(label, Name+"-") }

// VersionIn returns the version in the value of a helm.sh/chart label, or "" if that names another chart.
func VersionIn(label string) string {
	if !Labelled(label) {
		return ""
	}
	// A label cannot hold a plus sign, so build metadata follows an underscore.
	version, _, _ := strings.Cut(strings.TrimPrefix(label, Name+"-"), "_")
	return version
}
