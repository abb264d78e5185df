package chart

import (
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
)

func parseVersion(text string) (*semver.Version, error) {
	return semver.StrictNewVersion(strings.TrimPrefix(text, "v"))
}

func olderThan(version *semver.Version, limit string) bool {
	return version.LessThan(semver.MustParse(limit + "-0"))
}

// checkVersion refuses 2.x only for the upstream chart: a fork's repository may well have one.
func checkVersion(text string, upstream bool) error {
	version, err := parseVersion(text)
	switch {
	case err != nil:
		return fmt.Errorf("%q is not an exact version; pass one such as %q, since a range would let the "+
			"chart change between runs", text, DefaultVersion)
	case olderThan(version, OldestVersion):
		return fmt.Errorf("chart %s is too old; use %s or later, such as %s", version, OldestVersion, DefaultVersion)
	case upstream && version.Major() == 2:
		return fmt.Errorf("there is no chart %s; %s", version, controllerHint(version))
	}
	return nil
}

// controllerHint explains 2.x: up to 3.0, chart 1.y.z installs controller 2.y.z.
func controllerHint(version *semver.Version) string {
	if olderThan(version, oldestController) {
		return fmt.Sprintf("that looks like the controller's version, and the oldest supported is %s, "+
			"in chart %s", oldestController, OldestVersion)
	}
	return fmt.Sprintf("that looks like the controller's version, whose chart is 1.%d.%d",
		version.Minor(), version.Patch())
}

// sameVersion ignores a leading v and, as Helm does, build metadata.
func sameVersion(a, b string) bool {
	left, leftErr := parseVersion(a)
	right, rightErr := parseVersion(b)
	return leftErr == nil && rightErr == nil && left.Equal(right)
}

func unknownVersion(repo repository, wanted string, available []string) error {
	version := semver.MustParse(wanted)
	advice := "it has no supported version at all, so check " + repositoryInput
	if nearest := nearestVersions(version, available); len(nearest) > 0 {
		advice = "the nearest it has: " + strings.Join(nearest, ", ")
	}
	if version.Major() == 2 {
		advice = controllerHint(version) + "; " + advice
	}
	return problem.New(versionInput, "%s has no chart %s; %s", repo, wanted, advice)
}

// nearestVersions returns up to two supported versions on either side of wanted.
func nearestVersions(wanted *semver.Version, available []string) []string {
	var versions []*semver.Version
	for _, text := range available {
		if version, err := parseVersion(text); err == nil && !olderThan(version, OldestVersion) {
			versions = append(versions, version)
		}
	}
	slices.SortFunc(versions, (*semver.Version).Compare)
	at, _ := slices.BinarySearchFunc(versions, wanted, (*semver.Version).Compare)
	var nearest []string
	for _, version := range versions[max(at-2, 0):min(at+2, len(versions))] {
		nearest = append(nearest, version.String())
	}
	return nearest
}

// indexOfVersion prefers the exact spelling. Build metadata counts only when wanted has some.
func indexOfVersion(available []string, wanted string) int {
	exact := slices.IndexFunc(available, func(text string) bool { return strings.TrimPrefix(text, "v") == wanted })
	if exact >= 0 || strings.Contains(wanted, "+") {
		return exact
	}
	return slices.IndexFunc(available, func(text string) bool { return sameVersion(text, wanted) })
}
