package component

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/component/deploy"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/component/iam"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install/holders"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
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
		Retained:       d.Teardown.V.Policy == holders.PolicyHandOver,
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
