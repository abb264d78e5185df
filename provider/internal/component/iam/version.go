package iam

import (
	"fmt"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
)

// controllerOf returns the controller that a chart holds, or why it has no policy.
func controllerOf(chartVersion string) (_ lbc.Version, reason string) {
	number := lbc.ParseVersion(chartVersion)
	controller, isChart := lbc.InChart(number)
	switch {
	case !number.Known():
		reason = fmt.Sprintf("%q is not a version; pass the chart's, such as %q", chartVersion, lbc.NewestChart)
	case !isChart:
		reason = fmt.Sprintf("%q is a version of the controller; pass the chart's, which is %s for controller %s", chartVersion, number.Chart(), number)
	case controller.Before(lbc.Oldest):
		reason = fmt.Sprintf("%q is older than %s, the oldest chart whose policy is known; use a newer chart", chartVersion, lbc.OldestChart)
	default:
		return controller, ""
	}
	return lbc.Version{}, reason
}

// running returns the controller that the pods run. A mirror may tag its images as it likes, and a
// fork may number its chart so: what is not one of the controller's versions says nothing.
func running(imageTag, appVersion, chartVersion string) lbc.Version {
	for _, text := range []string{imageTag, appVersion} {
		if v := lbc.ParseVersion(text); v.Known() && !v.Before(lbc.Oldest) {
			return v
		}
	}
	v, _ := controllerOf(chartVersion)
	return v
}

func newerWarning(controller lbc.Version) string {
	if !controller.After(lbc.Newest) {
		return ""
	}
	return fmt.Sprintf("Controller %s is newer than this plugin's IAM policy, which is that of %s. If the controller logs "+
		"AccessDenied, upgrade awslbc or add the missing actions (policyStatements).", controller, lbc.Newest)
}
