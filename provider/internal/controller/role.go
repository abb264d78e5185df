package controller

import (
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/adoption"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/controller/deploy"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/iam"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// role registers what the iam input asks for, and returns nil without one.
func (p *prepared) role(ctx *pulumi.Context, d *deploy.Deployment, log kube.Logger) (*iam.Result, error) {
	if p.IAM == nil {
		return nil, nil
	}
	options, err := pulumi.NewResourceOptions(d.ChildOptions()...)
	if err != nil {
		return nil, err
	}
	var values any = p.given.Values
	if p.moreValues {
		values = prop.Unknown{}
	}
	result, err := iam.Register(ctx, *p.IAM, iam.Subject{
		Name: d.URN.Name(), Parent: options.Parent, After: options.DependsOn,
		ClusterName:    d.ClusterName,
		Namespace:      d.Namespace,
		ServiceAccount: d.ServiceAccount,
		ChartVersion:   p.chart.Version(),
		AppVersion:     p.chart.AppVersion(),
		Values:         values,
		Site:           p.site,
		FirstRole:      d.FirstRole,
		Retained:       adoption.RetainsRole(p.teardown().V.Policy),
		Warn:           log.Warn,
	})
	return &result, err
}

// findSite takes the cluster's region from the inputs, or else from the API server's address.
func (p *prepared) findSite(ctx *pulumi.Context, req Request) error {
	if p.IAM == nil {
		return nil
	}
	options, err := pulumi.NewResourceOptions(req.Options)
	if err != nil {
		return err
	}
	region := prop.Leaf[string](p.given.Values["region"])
	if p.lacks("region") {
		region = prop.Of(req.Connection.Region())
	}
	p.site, err = iam.FindSite(ctx, *p.IAM, region, options.Providers)
	p.describe = iam.Describer(ctx, *p.IAM, p.rendered.ClusterName, p.site, options.Providers)
	return err
}

// identity describes the input iam. dependencies are the URNs of the resources that the component waits for.
func (p *prepared) identity(dependencies []string) iam.Identity {
	if p.IAM == nil {
		return iam.Identity{}
	}
	return iam.Identity{
		Given:       true,
		Account:     manifest.Digest(p.rendered.ServiceAccount.V),
		Role:        manifest.Digest(p.IAM.RoleArn.V),
		RoleUnknown: p.IAM.RoleArn.Unknown,
		PodIdentity: p.IAM.PodIdentity != nil,
		Location:    p.IAM.Location(),
		AfterAddon:  slices.ContainsFunc(dependencies, func(urn string) bool { return resource.URN(urn).Type().Name() == "Addon" }),
	}
}
