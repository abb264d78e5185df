// Package controller is the awslbc:index:Controller component.
package controller

import (
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/certs"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/deploy"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// Type is the component's type token.
const Type = "awslbc:index:Controller"

// Controller is one install of the AWS Load Balancer Controller.
type Controller struct {
	pulumi.ResourceState

	Namespace            pulumi.StringOutput    `pulumi:"namespace"`
	ServiceAccountName   pulumi.StringOutput    `pulumi:"serviceAccountName"`
	IngressClassName     pulumi.StringOutput    `pulumi:"ingressClassName"`
	ChartVersion         pulumi.StringOutput    `pulumi:"chartVersion"`
	AppVersion           pulumi.StringOutput    `pulumi:"appVersion"`
	CABundle             pulumi.StringOutput    `pulumi:"caBundle"`
	CertificateExpiresAt pulumi.StringOutput    `pulumi:"certificateExpiresAt"`
	RoleArn              pulumi.StringPtrOutput `pulumi:"roleArn,optional"`
}

// Request is a call of the component's constructor.
type Request struct {
	URN resource.URN
	// Inputs is a prop tree.
	Inputs  map[string]any
	Options pulumi.ResourceOption
	// Connection and Provider describe the Kubernetes provider; see deploy.Plan.
	Connection *kube.Connection
	Provider   string
	Log        kube.Logger
}

// New registers the component and its children. Bad input is a problem.List, and registers nothing.
func New(ctx *pulumi.Context, req Request) (_ *Controller, err error) {
	p, err := prepare(ctx.Context(), req.Inputs, req.Log.Info)
	redact := prop.Redactor([]any{req.Inputs, p.values})
	defer func() { err = problem.Redact(err, redact) }()
	if err != nil {
		return nil, err
	}
	for _, warning := range p.warnings {
		req.Log.Warn(redact(warning.String()))
	}

	c := &Controller{}
	d, err := deploy.Start(ctx, c, deploy.Plan{
		Result: p.rendered, URN: req.URN, Options: req.Options, Connection: req.Connection, Provider: req.Provider,
		Settings: p.settings(), Teardown: p.teardown(), Log: req.Log,
	})
	if err != nil {
		return nil, err
	}
	material, err := p.certificate(ctx, d)
	if err != nil {
		return nil, err
	}
	role, err := p.role(ctx, d)
	if err != nil {
		return nil, err
	}
	installed, err := d.Finish(material, role)
	if err != nil {
		return nil, err
	}
	return c, c.export(ctx, p, installed, role)
}

// certificate returns nil when cert-manager issues it.
func (p *prepared) certificate(ctx *pulumi.Context, d *deploy.Deployment) (*certs.Material, error) {
	if p.supplied != nil || p.Certificates.CertManager != nil {
		return p.supplied, nil
	}
	return p.Certificates.Managed(ctx, d.URN.Name(), d.DNSNames, d.ChildOptions()...)
}

func (c *Controller) export(ctx *pulumi.Context, p *prepared, installed *deploy.Installed, role *deploy.Role) error {
	outputs := pulumi.Map{}
	output := func(name string, v pulumi.StringInput) pulumi.StringOutput {
		o := installed.Output(v)
		outputs[name] = o
		return o
	}
	c.Namespace = output("namespace", prop.String(p.rendered.Namespace))
	c.ServiceAccountName = output("serviceAccountName", prop.String(p.rendered.ServiceAccount))
	c.IngressClassName = output("ingressClassName", prop.String(p.rendered.IngressClass))
	c.ChartVersion = output("chartVersion", pulumi.String(p.chart.Version()))
	c.AppVersion = output("appVersion", pulumi.String(p.chart.AppVersion()))
	c.CABundle = output("caBundle", installed.CABundle)
	c.CertificateExpiresAt = output("certificateExpiresAt", installed.ExpiresAt)
	c.RoleArn = pulumi.ToOutput((*string)(nil)).(pulumi.StringPtrOutput)
	if role != nil {
		c.RoleArn = output("roleArn", role.ARN).ToStringPtrOutput()
	}
	return ctx.RegisterResourceOutputs(c, outputs)
}
