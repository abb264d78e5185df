// Package controller has the component Controller.
package controller

import (
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/certs"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/controller/deploy"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/controller/gate"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/crd"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/parallel"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/trace"
)

// Type is the component's type token.
const Type = "awslbc:index:Controller"

// Request is a call of the component's constructor.
type Request struct {
	URN resource.URN
	// Inputs is a prop tree.
	Inputs  map[string]any
	Options pulumi.ResourceOption
	// Dependencies are the URNs of the resources that it waits for.
	Dependencies []string
	// Connection and Provider describe the Kubernetes provider; see deploy.Plan.
	Connection *kube.Connection
	Provider   string
	Log        kube.Logger
	Registry   *gate.Registry
}

// New registers the component and its children. Bad input is a problem.List, and registers nothing.
func New(ctx *pulumi.Context, req Request) (*Controller, error) {
	// The cluster is asked while the chart is loaded and rendered, so later reads find the connection open.
	// A cluster that is away is for the preflight gate to wait for and to report.
	autoMode := parallel.Start(func() (bool, error) { return runsAutoMode(ctx.Context(), req, true) })
	p, err := prepare(ctx.Context(), req.Inputs, req.Log.Info)
	if err != nil {
		return nil, err
	}
	p.observed = deploy.Observe(ctx, p.plan(req))
	if err := p.findSite(ctx, req); err != nil {
		return nil, err
	}
	awaitComparison := p.compareClusters(ctx, req)
	defer awaitComparison()
	if err := p.fitToCluster(ctx, req); err != nil {
		return nil, err
	}
	if err := p.yieldToAutoMode(ctx, req, autoMode); err != nil {
		return nil, err
	}
	if req.Connection != nil && req.Connection.RenderOnly {
		req.Log.Warn("the Kubernetes provider has renderYamlToDirectory, so no check runs: nothing proves that the controller works, " +
			"keeps admission going through a change of certificate, or guards the load balancers. The files hold the webhook's key")
	}
	for _, warning := range p.warnings {
		req.Log.Warn(warning.String())
	}

	c := &Controller{}
	d, err := deploy.Start(ctx, c, p.plan(req))
	if err != nil {
		return nil, err
	}
	return c, d.End(p.register(ctx, c, d, req.Log))
}

// register adds all that comes after the preflight gate.
func (p *prepared) register(ctx *pulumi.Context, c *Controller, d *deploy.Deployment, log kube.Logger) error {
	material, err := p.certificate(ctx, d)
	if err != nil {
		return err
	}
	role, err := p.role(ctx, d, log)
	if err != nil {
		return err
	}
	installed, err := d.Finish(material, role)
	if err != nil {
		return err
	}
	return c.export(ctx, p, installed, role, d.HiddenOutputs())
}

func (p *prepared) plan(req Request) deploy.Plan {
	settings := p.gateSettings()
	settings.AfterCRDs = slices.ContainsFunc(req.Dependencies, mayBringCRDs)
	settings.Identity, settings.DefaultProvider = p.identity(req.Dependencies), req.Provider == ""
	return deploy.Plan{
		Result: p.rendered, URN: req.URN, Inputs: storedInputs(req.Inputs), Options: req.Options,
		Connection: req.Connection, Provider: req.Provider, Registry: req.Registry,
		CertificateExpiresSoon: p.supplied != nil && p.supplied.ExpiresSoon,
		Settings:               settings, Controller: p.version, GatewayAPI: p.gatewayCRDs, Teardown: p.teardown(), Labels: p.labels(), Log: req.Log,
		Release:        crd.Release{App: p.chart.AppVersion(), Chart: p.chart.Version()},
		PodIdentity:    p.IAM != nil && p.IAM.PodIdentity != nil,
		BeforeMutating: p.beforeMutating,
		Observed:       p.observed,
		Transfer:       deploy.Transfer{Comparison: p.comparison(), Recipe: p.recipe()},
	}
}

// mayBringCRDs reports whether a resource is a CRD, or applies manifests or a chart that may hold some.
func mayBringCRDs(urn string) bool {
	return slices.ContainsFunc([]string{"apiextensions.k8s.io/", "yaml", "helm.sh/", "kustomize"}, func(module string) bool {
		return strings.HasPrefix(string(resource.URN(urn).Type()), "kubernetes:"+module)
	})
}

// certificate returns nil when cert-manager issues it.
func (p *prepared) certificate(ctx *pulumi.Context, d *deploy.Deployment) (material *certs.Material, err error) {
	if p.supplied != nil || p.Certificates.CertManager != nil {
		return p.supplied, nil
	}
	err = trace.Short(func() (err error) {
		material, err = p.Certificates.Managed(ctx, d.URN.Name(), d.DNSNames, d.Served(), d.ChildOptions()...)
		return err
	})
	return material, err
}
