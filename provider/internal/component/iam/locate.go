package iam

import (
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/internals"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// Location is where a cluster is.
type Location struct{ Region, VpcID prop.Value[string] }

// Locate asks the AWS provider for the region and the VPC that the chart's values leave out, and
// returns only those. values is a prop tree with the typed inputs laid over it, and providers are
// the component's.
//
// An error is no reason to stop, since the pods can still ask instance metadata. With one, a preview
// gets unknowns, because the same `up` may make the cluster first.
func Locate(ctx *pulumi.Context, args Args, values any, site Site, providers []pulumi.ProviderResource) (Location, error) {
	value := func(name string) text { return prop.Leaf[string](prop.At(values, name)) }
	vpcTags := prop.At(values, "vpcTags")
	tags, _ := vpcTags.(map[string]any)
	// The controller prefers an ID to the tags, so filling one in would overrule them.
	needsRegion, needsVPC := !given(value("region")), !given(value("vpcId")) && len(tags) == 0 && vpcTags != prop.Unknown{}

	provider := awsProvider(ctx, providers)
	// An existing role needs no AWS plugin, and the engine ends the run if it cannot start a default one.
	if !needsRegion && !needsVPC || provider == nil && args.Irsa == nil && args.PodIdentity == nil {
		return Location{}, nil
	}
	found, err := describeCluster(ctx, args, value("clusterName"), site, provider)
	if !found.VpcID.Set && ctx.DryRun() {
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

func awsProvider(ctx *pulumi.Context, providers []pulumi.ProviderResource) pulumi.ProviderResource {
	for _, provider := range providers {
		// A provider with no URN failed to register, and has been reported.
		result, _ := internals.UnsafeAwaitOutput(ctx.Context(), provider.URN())
		if urn, ok := result.Value.(pulumi.URN); ok && resource.URN(urn).Type() == "pulumi:providers:aws" {
			return provider
		}
	}
	return nil
}

// describeCluster takes the region from the cluster and not from the provider: IAM is global, so a
// provider for any region can have made the role.
func describeCluster(ctx *pulumi.Context, args Args, name text, site Site, provider pulumi.ProviderResource) (Location, error) {
	if name.Unknown {
		return Location{}, nil
	}
	query := map[string]any{"name": name.V}
	if site.Abroad {
		query["region"] = site.Region.V
	}
	var cluster map[string]any
	if _, err := ctx.InvokePackageRaw(getCluster, query, &cluster, "", pulumi.Provider(provider)); err != nil {
		return Location{}, fmt.Errorf("the AWS provider could not describe the cluster: %w", err)
	}
	field := func(path ...any) string { return prop.Leaf[string](prop.At(cluster, path...)).V }
	clusterARN, err := arn.Parse(field("arn"))
	vpc := field("vpcConfig", "vpcId")
	if err != nil || vpc == "" {
		// This is how a provider answers at a preview that does not know its configuration.
		return Location{}, nil
	}

	issuer := strings.TrimPrefix(field("identities", 0, "oidcs", 0, "issuer"), "https://")
	otherIssuer := args.Irsa != nil && args.Irsa.OidcProviderArn.Known() && !strings.HasSuffix(args.Irsa.OidcProviderArn.V, "/"+issuer)
	if otherIssuer || site.Region.V != "" && site.Region.V != clusterARN.Region {
		return Location{}, fmt.Errorf("the AWS provider found %s, which is another cluster of that name", clusterARN)
	}
	return Location{prop.Of(clusterARN.Region), prop.Of(vpc)}, nil
}
