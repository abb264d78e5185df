package iam

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
)

// maxManagedPolicy is IAM's limit on a managed policy, in characters other than white space.
const maxManagedPolicy = 6144

// PolicyArgs are the inputs of getIamPolicy.
type PolicyArgs struct {
	ChartVersion          string `pulumi:"chartVersion,optional"`
	Partition             string `pulumi:"partition,optional"`
	CertificateManagement bool   `pulumi:"certificateManagement,optional"`
	GlobalAccelerator     bool   `pulumi:"globalAccelerator,optional"`
}

// Policy returns the controller's permissions as one document. Bad input gives a problem.List.
func Policy(args PolicyArgs) (json, warning string, err error) {
	var problems problem.List
	chart, reason := parseChart(cmp.Or(args.ChartVersion, newestChart))
	if reason != "" {
		problems.Add("chartVersion", "%s", reason)
	}
	partition := cmp.Or(args.Partition, "aws")
	if !slices.Contains(partitions, partition) {
		problems.Add("partition", "%q is not an AWS partition; pass one of %s", partition, strings.Join(partitions, ", "))
	}
	if err := problems.Err(); err != nil {
		return "", "", err
	}

	var grants []grant
	for _, p := range partsFor(Features{args.CertificateManagement, args.GlobalAccelerator}) {
		grants = append(grants, p.grants...)
	}
	json = permissions(grants, chart, partition)

	warning = newerChartWarning(chart)
	if len(json) > maxManagedPolicy {
		warning = strings.TrimSpace(fmt.Sprintf("%s This policy has %d characters and a managed policy holds %d; "+
			"use it as a role's inline policy (aws.iam.RolePolicy), or let the component's iam input split it.",
			warning, len(json), maxManagedPolicy))
	}
	return json, warning, nil
}

// part is one managed policy. Together the parts would not fit into one.
type part struct {
	// suffix ends the child's name, which is stored in users' state.
	suffix string
	grants []grant
}

func partsFor(features Features) []part {
	parts := []part{{"-policy", baseGrants}}
	if features.CertificateManagement {
		parts = append(parts, part{"-policy-certificates", certificateGrants})
	}
	if features.GlobalAccelerator {
		parts = append(parts, part{"-policy-accelerator", acceleratorGrants})
	}
	return parts
}

// parseChart returns a chart's version, or why it has no policy. A pre-release counts as its
// release, because it already has that release's code.
func parseChart(version string) (chart *semver.Version, reason string) {
	v, err := semver.NewVersion(version)
	if err != nil {
		return nil, fmt.Sprintf("%q is not a version; pass the chart's, such as %q", version, newestChart)
	}
	chart = semver.New(v.Major(), v.Minor(), v.Patch(), "", "")
	switch {
	case chart.Major() == 2:
		return nil, fmt.Sprintf("%q is a version of the controller; pass the chart's, which is 1.%d.x for controller 2.%[2]d",
			version, chart.Minor())
	case chart.LessThan(semver.MustParse(oldestChart)):
		return nil, fmt.Sprintf("%q is older than %s, the oldest chart whose policy is known; use a newer chart", version, oldestChart)
	}
	return chart, ""
}

func newerChartWarning(chart *semver.Version) string {
	if !chart.GreaterThan(semver.MustParse(newestChart)) {
		return ""
	}
	return fmt.Sprintf("Chart %s is newer than this plugin's IAM policy, which is that of %s. If the controller logs "+
		"AccessDenied, upgrade awslbc or attach a policy with the missing actions (policyArns).", chart, newestChart)
}
