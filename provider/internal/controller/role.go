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
	secret := prop.Has[prop.Secret](p.tree["iam"])
	fact := func(name string) string {
		secret = secret || prop.Has[prop.Secret](d.Facts[name])
		if text, known := prop.Reveal(d.Facts[name]).(string); known {
			return text
		}
		return prop.UnknownString
	}
	subject := iam.Subject{
		ClusterName:    fact("clusterName"),
		Namespace:      fact("namespace"),
		ServiceAccount: fact("serviceAccount"),
		ChartVersion:   p.chart.Version(),
		Features:       iam.FeaturesOf(prop.Reveal(p.values).(map[string]any)),
	}

	opts := d.ChildOptions()
	if secret {
		opts = append(opts, pulumi.Transformations([]pulumi.ResourceTransformation{concealInputs}))
	}
	result, err := iam.Register(ctx, d.URN.Name(), *p.IAM, subject, opts...)
	if err != nil {
		return nil, p.redact(err)
	}
	if prop.Has[prop.Secret](prop.At(p.tree, "iam", "roleArn")) {
		result.RoleArn = pulumi.ToSecret(result.RoleArn).(pulumi.StringOutput)
	}
	return &deploy.Role{ARN: result.RoleArn, Resources: result.Resources}, nil
}

// concealInputs makes all inputs of a resource secret. The iam package works on revealed values,
// so which of its documents a secret has reached is not known.
func concealInputs(args *pulumi.ResourceTransformationArgs) *pulumi.ResourceTransformationResult {
	concealed := pulumi.Map{}
	for name, value := range args.Props.(pulumi.Map) {
		concealed[name] = pulumi.ToSecret(value)
	}
	return &pulumi.ResourceTransformationResult{Props: concealed, Opts: args.Opts}
}
