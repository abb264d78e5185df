package controller

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/deploy"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/iam"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// role registers what the iam input asks for, and returns nil without one.
func (p *prepared) role(ctx *pulumi.Context, d *deploy.Deployment) (*iam.Result, error) {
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
	})
	return &result, err
}
