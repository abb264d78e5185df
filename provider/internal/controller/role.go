package controller

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/deploy"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/iam"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// role registers what the iam input asks for, and returns nil without one.
func (p *prepared) role(ctx *pulumi.Context, d *deploy.Deployment) (*deploy.Role, error) {
	if p.IAM == nil {
		return nil, nil
	}
	options, err := pulumi.NewResourceOptions(d.ChildOptions()...)
	if err != nil {
		return nil, err
	}
	var values any = p.values
	if p.unknown("values") || prop.Has[prop.Unknown](p.tree["valueYamlFiles"]) {
		values = prop.Unknown{}
	}
	result, err := iam.Register(ctx, *p.IAM, iam.Subject{
		Name: d.URN.Name(), Parent: options.Parent, After: options.DependsOn,
		ClusterName:    prop.Leaf[string](d.Facts["clusterName"]),
		Namespace:      prop.Leaf[string](d.Facts["namespace"]),
		ServiceAccount: prop.Leaf[string](d.Facts["serviceAccount"]),
		ChartVersion:   p.chart.Version(),
		Features:       iam.FeaturesOf(values),
	})
	if err != nil {
		return nil, p.redact(err)
	}
	return &deploy.Role{ARN: result.RoleArn, Resources: result.Resources}, nil
}
