package iam

import (
	"cmp"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
)

// Site is where a cluster is, as the AWS provider must be told.
type Site struct {
	// Region is the cluster's. It is not set if nothing says which that is.
	Region text
	// Abroad says that it is not the provider's own, and so must be named in each call.
	Abroad bool
}

// FindSite compares the cluster's region with the AWS provider's. An association goes to whichever
// cluster has the name in the region that is asked, so the wrong region would hand the role to another cluster.
func FindSite(ctx *pulumi.Context, args Args, region text, providers []pulumi.ProviderResource) (Site, error) {
	site := Site{Region: region}
	if args.PodIdentity == nil || region.V == "" {
		return site, nil
	}
	// Version 7 added Region here, along with the input of that name on each resource.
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
		site.Abroad = true
	default:
		return site, problem.New("iam.podIdentity", "the cluster is in %s and the AWS provider in %q, where the role would go to any "+
			"cluster of the same name; upgrade the aws package to version 7, or pass a provider for %[1]s in the component's providers option",
			region.V, name)
	}
	return site, nil
}
