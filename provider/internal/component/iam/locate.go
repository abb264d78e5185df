package iam

import (
	"fmt"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// Location is where a cluster is.
type Location struct{ Region, VpcID prop.Value[string] }

// Locate asks a Describer for the region and the VPC that the chart's values leave out, and
// returns only those. values is a prop tree with the typed inputs laid over it.
//
// An error is no reason to stop, since the pods can still ask instance metadata. With one, a preview
// gets unknowns, because the same `up` may make the cluster first.
func Locate(ctx *pulumi.Context, args Args, values any, site Site, describe func() (Cluster, error)) (Location, error) {
	value := func(name string) text { return prop.Leaf[string](prop.At(values, name)) }
	vpcTags := prop.At(values, "vpcTags")
	tags, _ := vpcTags.(map[string]any)
	// The controller prefers an ID to the tags, so filling one in would overrule them.
	needsRegion, needsVPC := !given(value("region")), !given(value("vpcId")) && len(tags) == 0 && vpcTags != prop.Unknown{}
	if !needsRegion && !needsVPC {
		return Location{}, nil
	}

	var found Location
	cluster, err := describe()
	switch {
	case cluster.VpcID == "":
	case isNamesake(cluster, args, site):
		err = fmt.Errorf("the AWS provider found %s, which is another cluster of that name", cluster.ARN)
	default:
		found = Location{prop.Of(cluster.Region), prop.Of(cluster.VpcID)}
	}
	if cluster.Unknown || err != nil && ctx.DryRun() {
		found = Location{unknown, unknown}
	}
	if !needsRegion {
		found.Region = text{}
	}
	if !needsVPC {
		found.VpcID = text{}
	}
	return found, err
}

// isNamesake reports whether the inputs rule the cluster out, by its OIDC issuer or its region.
func isNamesake(cluster Cluster, args Args, site Site) bool {
	otherIssuer := args.Irsa != nil && args.Irsa.OidcProviderArn.Known() && !strings.HasSuffix(args.Irsa.OidcProviderArn.V, "/"+cluster.Issuer)
	return otherIssuer || site.Region.V != "" && site.Region.V != cluster.Region
}
