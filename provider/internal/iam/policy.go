package iam

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/eks"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// maxManagedPolicy is IAM's limit on a managed policy, in characters other than white space.
const maxManagedPolicy = 6144

// PolicyArgs are the inputs of getIamPolicy.
type PolicyArgs struct {
	ChartVersion          string `pulumi:"chartVersion,optional"`
	Partition             string `pulumi:"partition,optional"`
	Scope                 text   `pulumi:"scope,optional"`
	ClusterName           string `pulumi:"clusterName,optional"`
	CertificateManagement bool   `pulumi:"certificateManagement,optional"`
	GlobalAccelerator     bool   `pulumi:"globalAccelerator,optional"`
	ResourceGroupsTagging bool   `pulumi:"resourceGroupsTagging,optional"`
}

// Policy returns the controller's permissions as one document. For bad input the error is a problem.List.
func Policy(args PolicyArgs) (json, warning string, err error) {
	var problems problem.List
	controller, reason := controllerOf(cmp.Or(args.ChartVersion, lbc.NewestChart))
	if reason != "" {
		problems.Add("chartVersion", "%s", reason)
	}
	policy := lbc.Policy{
		Controller: controller,
		Partition:  cmp.Or(args.Partition, "aws"),
		Scope:      args.Scope.Or(lbc.ScopeFull).V,
		Cluster:    args.ClusterName,
	}
	prop.Check(&problems, "partition", prop.Of(policy.Partition), prop.OneOf(lbc.Partitions))
	prop.Check(&problems, "scope", args.Scope, prop.OneOf(lbc.Scopes))
	if policy.Cluster != "" || policy.Scope == lbc.ScopeCluster {
		prop.Check(&problems, "clusterName", prop.Of(policy.Cluster), eks.ValidateClusterName)
	}
	if len(problems) > 0 {
		return "", "", problems
	}

	var grants []lbc.Grant
	for _, p := range split(policy, features{args.CertificateManagement, args.GlobalAccelerator, args.ResourceGroupsTagging}) {
		grants = append(grants, p.grants...)
	}
	json, warning = allowing(grants), newerWarning(controller)
	if len(json) > maxManagedPolicy {
		warning = strings.TrimSpace(fmt.Sprintf("%s This policy has %d characters and a managed policy holds %d; "+
			"use it as a role's inline policy (aws.iam.RolePolicy), or let the component's iam input split it.",
			warning, len(json), maxManagedPolicy))
	}
	return json, warning, nil
}

// part is the content of one managed policy.
type part struct {
	// suffix ends the child's name, which is stored in users' state.
	suffix string
	grants []lbc.Grant
}

const mainPolicy = "-policy"

// split returns the controller's permissions in parts, because one managed policy cannot hold them all.
func split(policy lbc.Policy, on features) []part {
	base := policy.Base()
	if on.taggingAPI {
		base = append(base, policy.TaggingAPI()...)
	}
	parts := []part{{mainPolicy, base}}
	if on.certificates {
		parts = append(parts, part{"-policy-certificates", policy.Certificates()})
	}
	if on.accelerator {
		parts = append(parts, part{"-policy-accelerator", policy.Accelerator()})
	}
	return parts
}

// features are the parts of the controller that need permissions beyond its base policy.
type features struct{ certificates, accelerator, taggingAPI bool }

// featuresOf reads the feature gates from the chart's values, a prop tree. An unknown gate counts as on, so that a
// preview never plans to delete a policy that `up` will keep.
func featuresOf(values any) features {
	on := func(name string) bool {
		g := featureGate(values, name)
		return g.V || g.Unknown
	}
	return features{on(lbc.GateCertificates), on(lbc.GateAccelerators), on(lbc.GateTaggingAPI)}
}

// featureGate reads one feature gate as the controller will: the chart prints the value into a flag, and the
// controller parses the flag.
func featureGate(values any, name string) prop.Value[bool] {
	value := prop.Reveal(prop.At(values, "controllerConfig", "featureGates", name))
	gates, _ := lbc.ParseGates(fmt.Sprint(name, "=", value))
	if on, set := gates[name]; set {
		return prop.Of(on)
	}
	return prop.Leaf[bool](value)
}

// controllerOf returns the version of the controller that a chart installs, or the reason why there is no policy for
// that chart.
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

// runningVersion returns the version of the controller that the pods run. A mirror can tag its images as it likes,
// and a fork can number its chart as it likes, so a number that is not a controller's version is ignored.
func runningVersion(imageTag, appVersion, chartVersion string) lbc.Version {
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
	return fmt.Sprintf("Controller %s is newer than this plugin's IAM policy, which was written for %s. If the controller logs "+
		"AccessDenied, upgrade awslbc or add the missing actions (policyStatements).", controller, lbc.Newest)
}
