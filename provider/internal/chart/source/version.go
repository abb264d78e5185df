package source

import (
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
)

func parseVersion(text string) (*semver.Version, error) {
	return semver.StrictNewVersion(strings.TrimPrefix(text, "v"))
}

// checkVersion wants an exact, supported version. The upstream chart has no 2.x, but a fork may have.
func checkVersion(text string, upstream bool) error {
	version, err := parseVersion(text)
	switch {
	case err != nil:
		return fmt.Errorf("%q is not an exact version; pass one such as %q, since a range would let the "+
			"chart change between runs", text, chart.DefaultVersion)
	case chart.OlderThan(version, chart.OldestVersion):
		return fmt.Errorf("chart %s is too old; use %s or later, such as %s", version, chart.OldestVersion, chart.DefaultVersion)
	case upstream && version.Major() == 2:
		return fmt.Errorf("there is no chart %s; %s", version, controllerHint(version))
	}
	return nil
}

// controllerHint explains a version 2.x, which the controller has and the upstream chart does not.
func controllerHint(version *semver.Version) string {
	controller := lbc.ParseVersion(version.String())
	if controller.Before(lbc.Oldest) {
		return fmt.Sprintf("that looks like the controller's version, and the oldest supported is %s, "+
			"in chart %s", lbc.Oldest, lbc.OldestChart)
	}
	return "that looks like the controller's version, whose chart is " + controller.Chart()
}

// sameVersion ignores a leading v and, as Helm does, build metadata.
func sameVersion(a, b string) bool {
	left, leftErr := parseVersion(a)
	right, rightErr := parseVersion(b)
	return leftErr == nil && rightErr == nil && left.Equal(right)
}

// unknownVersion names up to two supported versions on either side of the one that is missing.
func (d download) unknownVersion(available []string) error {
	wanted := semver.MustParse(d.version)
	var versions []*semver.Version
	for _, text := range available {
		if version, err := parseVersion(text); err == nil && !chart.OlderThan(version, chart.OldestVersion) {
			versions = append(versions, version)
		}
	}
	slices.SortFunc(versions, (*semver.Version).Compare)
	at, _ := slices.BinarySearchFunc(versions, wanted, (*semver.Version).Compare)
	var nearest []string
	for _, version := range versions[max(at-2, 0):min(at+2, len(versions))] {
		nearest = append(nearest, version.String())
	}

	advice := "it has no supported version at all, so check " + repositoryInput
	if len(nearest) > 0 {
		advice = "the nearest it has: " + strings.Join(nearest, ", ")
	}
	if wanted.Major() == 2 {
		advice = controllerHint(wanted) + "; " + advice
	}
	return problem.New(versionInput, "%s has no chart %s; %s", d.repo, d.version, advice)
}
