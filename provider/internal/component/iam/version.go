package iam

import (
	"fmt"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart"
)

// The controller's releases whose policies the table holds.
var (
	oldest = semver.MustParse(chart.OldestController)
	newest = semver.MustParse(chart.NewestController)
)

// release reads a version or an image's tag. What follows the number is a pre-release, a platform
// or a digest, all of which have that release's code.
func release(s string) *semver.Version {
	if end := strings.IndexAny(s, "-+@"); end >= 0 {
		s = s[:end]
	}
	v, _ := semver.NewVersion(s)
	return v
}

// controllerOf returns the controller that a chart holds, or why it has no policy. Chart 1.N holds
// controller 2.N, and from 3.0 they agree.
func controllerOf(version string) (v *semver.Version, reason string) {
	switch v = release(version); {
	case v == nil:
		return nil, fmt.Sprintf("%q is not a version; pass the chart's, such as %q", version, newest)
	case v.Major() == 2:
		return nil, fmt.Sprintf("%q is a version of the controller; pass the chart's, which is 1.%d.x for controller 2.%[2]d", version, v.Minor())
	case v.Major() == 1:
		v = semver.New(2, v.Minor(), v.Patch(), "", "")
	}
	if v.LessThan(oldest) {
		return nil, fmt.Sprintf("%q is older than 1.%d.0, the oldest chart whose policy is known; use a newer chart", version, oldest.Minor())
	}
	return v, ""
}

// running returns the controller that the pods run. A mirror may tag its images as it likes, and a
// fork may number its chart so: what is not one of the controller's versions says nothing.
func running(imageTag, appVersion, chartVersion string) *semver.Version {
	for _, s := range []string{imageTag, appVersion} {
		if v := release(s); v != nil && strings.Contains(v.Original(), ".") && !v.LessThan(oldest) {
			return v
		}
	}
	if v, _ := controllerOf(chartVersion); v != nil {
		return v
	}
	return newest
}

func newerWarning(controller *semver.Version) string {
	if !controller.GreaterThan(newest) {
		return ""
	}
	return fmt.Sprintf("Controller %s is newer than this plugin's IAM policy, which is that of %s. If the controller logs "+
		"AccessDenied, upgrade awslbc or add the missing actions (policyStatements).", controller, newest)
}
