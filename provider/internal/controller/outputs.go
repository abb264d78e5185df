package controller

import (
	"cmp"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/controller/deploy"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/crd/gatewayapi"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/iam"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// Controller is one install of the AWS Load Balancer Controller.
//
// The SDK takes a whole tag as the output's name, so none may say ",optional".
type Controller struct {
	pulumi.ResourceState

	Namespace            pulumi.StringOutput    `pulumi:"namespace"`
	ServiceAccountName   pulumi.StringOutput    `pulumi:"serviceAccountName"`
	IngressClassName     pulumi.StringOutput    `pulumi:"ingressClassName"`
	LoadBalancerClass    pulumi.StringOutput    `pulumi:"loadBalancerClass"`
	ChartVersion         pulumi.StringOutput    `pulumi:"chartVersion"`
	AppVersion           pulumi.StringOutput    `pulumi:"appVersion"`
	CABundle             pulumi.StringOutput    `pulumi:"caBundle"`
	CertificateExpiresAt pulumi.StringOutput    `pulumi:"certificateExpiresAt"`
	RoleArn              pulumi.StringPtrOutput `pulumi:"roleArn"`
	RoleName             pulumi.StringPtrOutput `pulumi:"roleName"`
	PolicyArn            pulumi.StringPtrOutput `pulumi:"policyArn"`
	ALBGatewayClassName  pulumi.StringPtrOutput `pulumi:"albGatewayClassName"`
	NLBGatewayClassName  pulumi.StringPtrOutput `pulumi:"nlbGatewayClassName"`
}

// export adds the public outputs to the given ones, and registers them all.
func (c *Controller) export(ctx *pulumi.Context, p *prepared, installed *deploy.Installed, role *iam.Result, outputs pulumi.Map) error {
	output := func(name string, v pulumi.StringInput) pulumi.StringOutput {
		o := installed.Output(v)
		outputs[name] = o
		return o
	}
	class := p.rendered.LoadBalancerClass
	class.V = cmp.Or(class.V, lbc.DefaultLoadBalancerClass)
	c.Namespace = output("namespace", prop.String(p.rendered.Namespace))
	c.ServiceAccountName = output("serviceAccountName", prop.String(p.rendered.ServiceAccount))
	c.IngressClassName = output("ingressClassName", prop.String(p.rendered.IngressClass))
	c.LoadBalancerClass = output("loadBalancerClass", prop.String(class))
	c.ChartVersion = output("chartVersion", pulumi.String(p.chart.Version()))
	c.AppVersion = output("appVersion", pulumi.String(p.chart.AppVersion()))
	c.CABundle = output("caBundle", installed.CABundle)
	c.CertificateExpiresAt = output("certificateExpiresAt", installed.ExpiresAt)

	none := pulumi.ToOutput((*string)(nil)).(pulumi.StringPtrOutput)
	c.RoleArn, c.RoleName, c.PolicyArn, c.ALBGatewayClassName, c.NLBGatewayClassName = none, none, none, none, none
	if role != nil {
		c.RoleArn = output("roleArn", role.RoleArn).ToStringPtrOutput()
		c.RoleName = output("roleName", role.RoleName).ToStringPtrOutput()
		if role.Created {
			c.PolicyArn = output("policyArn", role.PolicyArn).ToStringPtrOutput()
		}
	}
	if p.GatewayAPI != nil {
		// Unknown until the classes exist, since a preview can check no Gateway before its CRD does.
		alb, nlb := gatewayapi.ClassNames(p.ReleaseName.V)
		c.ALBGatewayClassName = output("albGatewayClassName", installed.Name(manifest.KindGatewayClass, alb)).ToStringPtrOutput()
		c.NLBGatewayClassName = output("nlbGatewayClassName", installed.Name(manifest.KindGatewayClass, nlb)).ToStringPtrOutput()
	}
	return ctx.RegisterResourceOutputs(c, outputs)
}
