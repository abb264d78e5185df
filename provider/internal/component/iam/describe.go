package iam

import (
	"encoding/base64"
	"fmt"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/internals"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// Cluster is the EKS cluster that the AWS provider finds under a name. It is empty if the provider was not
// asked, or if a preview does not know the provider's configuration.
type Cluster struct {
	ARN, Region, VpcID, Endpoint string
	// CA is the API server's, as PEM. Issuer is the cluster's OIDC issuer, without its https://.
	CA, Issuer string
	// Unknown says that this preview has no description, and that the `up` may have one.
	Unknown bool
}

// Describer returns a function that asks the AWS provider about the cluster, at its first call only.
// providers are the component's.
func Describer(ctx *pulumi.Context, args Args, name text, site Site, providers []pulumi.ProviderResource) func() (Cluster, error) {
	return sync.OnceValues(func() (cluster Cluster, err error) {
		provider := awsProvider(ctx, providers)
		// An existing role needs no AWS plugin, and the engine ends the run if it cannot start a default one.
		if provider == nil && args.Irsa == nil && args.PodIdentity == nil {
			return Cluster{}, nil
		}
		if !name.Unknown {
			cluster, err = describe(ctx, name.V, site, provider)
		}
		// The same `up` may make the cluster first.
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

// describe takes the region from the cluster and not from the provider: IAM is global, so a
// provider for any region can have made the role.
func describe(ctx *pulumi.Context, name string, site Site, provider pulumi.ProviderResource) (Cluster, error) {
	query := map[string]any{"name": name}
	if site.Abroad {
		query["region"] = site.Region.V
	}
	var reply map[string]any
	if _, err := ctx.InvokePackageRaw(getCluster, query, &reply, "", pulumi.Provider(provider)); err != nil {
		return Cluster{}, fmt.Errorf("the AWS provider could not describe the cluster: %w", err)
	}
	field := func(path ...any) string { return prop.Leaf[string](prop.At(reply, path...)).V }
	clusterARN, err := arn.Parse(field("arn"))
	if err != nil {
		// This is how a provider answers at a preview that does not know its configuration.
		return Cluster{}, nil
	}
	// A CA that cannot be read matches no cluster's.
	ca, _ := base64.StdEncoding.DecodeString(field("certificateAuthorities", 0, "data"))
	return Cluster{
		ARN: clusterARN.String(), Region: clusterARN.Region, VpcID: field("vpcConfig", "vpcId"), Endpoint: field("endpoint"),
		CA: string(ca), Issuer: strings.TrimPrefix(field("identities", 0, "oidcs", 0, "issuer"), "https://"),
	}, nil
}
