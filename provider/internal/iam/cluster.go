package iam

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/internals"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// Cluster is the EKS cluster that the AWS provider finds under a name. It is empty if the provider was not
// asked, or if a preview does not know the provider's configuration.
type Cluster struct {
	ARN, Region, VpcID, Endpoint string
	// CA is the API server's certificate authority, as PEM. Issuer is the cluster's OIDC issuer, without its
	// https://.
	CA, Issuer string
	// Unknown says that this preview could not describe the cluster, although `up` may be able to.
	Unknown bool
}

// Describer returns a function that describes the cluster. Only its first call asks the AWS provider. providers is
// the component's providers option.
func Describer(ctx *pulumi.Context, args Args, name text, site Site, providers []pulumi.ProviderResource) func() (Cluster, error) {
	return sync.OnceValues(func() (cluster Cluster, err error) {
		provider := awsProvider(ctx, providers)
		// With only roleArn the AWS plugin may not be installed, and the engine ends the run if it cannot start a
		// default provider.
		if provider == nil && args.Irsa == nil && args.PodIdentity == nil {
			return Cluster{}, nil
		}
		if !name.Unknown {
			cluster, err = describe(ctx, name.V, site, provider)
		}
		// The `up` that follows this preview may create the cluster.
		cluster.Unknown = cluster.ARN == "" && ctx.DryRun()
		return cluster, err
	})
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

// describe calls the AWS provider's getCluster. It takes the region from the cluster's ARN and not from the provider:
// IAM is global, so the provider that makes the role can be configured for any region.
func describe(ctx *pulumi.Context, name string, site Site, provider pulumi.ProviderResource) (Cluster, error) {
	query := map[string]any{"name": name}
	if site.NeedsRegionInput {
		query["region"] = site.Region.V
	}
	var reply map[string]any
	if _, err := ctx.InvokePackageRaw(getCluster, query, &reply, "", pulumi.Provider(provider)); err != nil {
		return Cluster{}, fmt.Errorf("the AWS provider could not describe the cluster: %w", err)
	}
	field := func(path ...any) string { return prop.Leaf[string](prop.At(reply, path...)).V }
	clusterARN, err := arn.Parse(field("arn"))
	if err != nil {
		// At a preview that does not know its configuration, a provider gives an empty reply.
		return Cluster{}, nil
	}
	// A CA that cannot be decoded will match no cluster, so the error is not needed.
	ca, _ := base64.StdEncoding.DecodeString(field("certificateAuthorities", 0, "data"))
	return Cluster{
		ARN: clusterARN.String(), Region: clusterARN.Region, VpcID: field("vpcConfig", "vpcId"), Endpoint: field("endpoint"),
		CA: string(ca), Issuer: strings.TrimPrefix(field("identities", 0, "oidcs", 0, "issuer"), "https://"),
	}, nil
}

// Site says which region the AWS provider must be asked about.
type Site struct {
	// Region is the cluster's region. It is not set if neither the inputs nor the kubeconfig give it.
	Region text
	// NeedsRegionInput says that Region differs from the provider's own region, so each call must name it.
	NeedsRegionInput bool
}

// FindSite compares the cluster's region with the AWS provider's. An association finds its cluster by name within a
// region, so the wrong region could give the role to another cluster of the same name.
func FindSite(ctx *pulumi.Context, args Args, region text, providers []pulumi.ProviderResource) (Site, error) {
	site := Site{Region: region}
	if args.PodIdentity == nil || region.V == "" {
		return site, nil
	}
	// Only version 7 of the provider returns Region. It is also the first whose resources take a region input.
	var own struct {
		Name   string `pulumi:"name"`
		Region string `pulumi:"region"`
	}
	if err := ctx.Invoke(getRegion, nil, &own, pulumi.Provider(awsProvider(ctx, providers))); err != nil {
		return site, providerError(err)
	}
	switch name := cmp.Or(own.Region, own.Name); {
	case name == region.V:
	case name == "" && ctx.DryRun():
		// This preview does not know the provider's configuration.
	case own.Region != "":
		site.NeedsRegionInput = true
	default:
		return site, problem.New("iam.podIdentity", "the cluster is in %s and the AWS provider in %q, so the role could go to "+
			"another cluster of the same name; upgrade the aws package to version 7, or pass a provider for %[1]s in the component's providers option",
			region.V, name)
	}
	return site, nil
}

// Location is where a cluster is.
type Location struct{ Region, VpcID prop.Value[string] }

// Locate looks up the region and the VPC that the chart's values leave out, and returns only those. values is a prop
// tree that includes the typed inputs. describe is the function that Describer returned.
//
// The caller need not stop at an error, because the pods can still ask instance metadata. At a preview an error comes
// with unknown values, because the `up` that follows may create the cluster.
func Locate(ctx *pulumi.Context, args Args, values any, site Site, describe func() (Cluster, error)) (Location, error) {
	value := func(name string) text { return prop.Leaf[string](prop.At(values, name)) }
	vpcTags := prop.At(values, "vpcTags")
	tags, _ := vpcTags.(map[string]any)
	// The controller prefers vpcId to vpcTags, so filling in an ID would override the user's tags.
	needsRegion, needsVPC := !given(value("region")), !given(value("vpcId")) && len(tags) == 0 && vpcTags != prop.Unknown{}
	if !needsRegion && !needsVPC {
		return Location{}, nil
	}

	var found Location
	cluster, err := describe()
	switch {
	case cluster.VpcID == "":
	case isAnotherCluster(cluster, args, site):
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

// isAnotherCluster reports whether the described cluster only shares its name with the user's: its OIDC issuer or its
// region differs from the inputs.
func isAnotherCluster(cluster Cluster, args Args, site Site) bool {
	otherIssuer := args.Irsa != nil && args.Irsa.OidcProviderArn.Known() && !strings.HasSuffix(args.Irsa.OidcProviderArn.V, "/"+cluster.Issuer)
	return otherIssuer || site.Region.V != "" && site.Region.V != cluster.Region
}
