package controller

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/certs"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/render"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/rendercheck"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/settings"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/source"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/values"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/crd/gatewayapi"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/credential"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/iam"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/ownership"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// prepared is all that can be worked out before a resource is registered.
type prepared struct {
	Args
	chart *chart.Chart
	// given has the user's values and typed inputs. moreValues says that there are others, all unknown.
	given      settings.Merged
	moreValues bool
	// version is the controller's.
	version     string
	gatewayCRDs *gatewayapi.Source
	rendered    *render.Result
	// supplied is the checked certificates.provided input.
	supplied *certs.Material
	// access is a digest of the iam input, and site where the AWS provider finds the cluster.
	access string
	site   iam.Site
	// describe asks that provider about the cluster. It is nil without the iam input.
	describe func() (iam.Cluster, error)
	warnings problem.List
	// beforeMutating and observed are for deploy.Plan.
	beforeMutating func(context.Context) error
	observed       func() (ownership.Install, error)
}

// prepare validates, loads and renders. It goes as far as it can after a problem, so that one run
// reports them all.
func prepare(ctx context.Context, tree map[string]any, log func(string)) (*prepared, error) {
	tree = credential.Mark(tree)
	credential.Learn(tree)
	in, problems := decode(tree)
	p := &prepared{Args: in, access: manifest.Digest(fmt.Sprint(prop.Reveal(tree["iam"])))}
	written, more, fileProblems := in.mergeValues(ctx, log)
	given, contradictions := p.applyInputs(written)
	p.given, p.moreValues, problems = given, more, slices.Concat(problems, fileProblems, contradictions)

	if err := p.load(ctx, &problems, log); err != nil {
		return p, err
	}
	if p.chart != nil {
		var unsupported problem.List
		p.warnings, unsupported = p.checkAgainst(p.chart, written, given)
		p.version, problems = controllerVersion(p.chart, given.Values), append(problems, unsupported...)
	}
	for _, step := range []func() error{p.resolveGatewayAPI, p.render, p.checkRender} {
		if len(problems) == 0 {
			if err := collect(&problems, step()); err != nil {
				return p, err
			}
		}
	}
	if in.Certificates.Provided != nil && !problems.Under("certificates.provided") {
		var dnsName prop.Value[string]
		if p.rendered != nil {
			dnsName = p.rendered.DNSNames[0]
		}
		supplied, warnings, faults := in.Certificates.Provided.Material(dnsName, time.Now())
		p.supplied, p.warnings, problems = supplied, append(p.warnings, warnings...), append(problems, faults...)
	}
	return p, problems.Err()
}

func (p *prepared) load(ctx context.Context, problems *problem.List, log func(string)) (err error) {
	if problems.Under("chart") {
		return nil
	}
	p.chart, err = source.Load(ctx, p.Chart, log)
	// Bad input is worth more to the user than a download that failed as well.
	if err = collect(problems, err); len(*problems) > 0 {
		return nil
	}
	return err
}

func (p *prepared) resolveGatewayAPI() error {
	if p.GatewayAPI == nil {
		return nil
	}
	crds, err := p.GatewayAPI.Resolve(p.version)
	p.gatewayCRDs, p.given.Values = &crds, values.Merge(crds.Values(p.version), p.given.Values)
	return err
}

func (p *prepared) render() (err error) {
	var extra []map[string]any
	if p.GatewayAPI != nil {
		extra = gatewayapi.Classes(p.ReleaseName.V)
	}
	p.rendered, err = render.Render(render.Request{
		Chart:       p.chart,
		ReleaseName: p.ReleaseName.V,
		Namespace:   p.Namespace.Tree(),
		// keepTLSSecret asks for a certificate that stays the same, which every form of certificates gives.
		Values:          values.Merge(p.given.Values, map[string]any{"keepTLSSecret": false}),
		Extra:           extra,
		MoreValues:      p.moreValues,
		CreateNamespace: p.CreateNamespace,
		SkipCRDs:        p.SkipCRDs,
		HasRole:         p.IAM != nil,
		AnnotateRole:    p.IAM != nil && p.IAM.PodIdentity == nil,
	})
	return err
}

func (p *prepared) checkRender() error {
	if len(p.rendered.Approximate) > 0 {
		p.warnings.Add(strings.Join(p.rendered.Approximate, ", "), "not known until `up`, so this preview is approximate: "+
			"it uses the chart's default, and lists the objects that another value could add")
	}
	var objects []manifest.Object
	for _, child := range p.rendered.Children {
		if child.Ref.Kind != manifest.KindCRD {
			objects = append(objects, child.Object)
		}
	}
	warnings, problems := rendercheck.Objects(objects, rendercheck.Values{Given: p.given.Values, Defaults: p.chart.Defaults(), Input: p.given.Input})
	p.warnings = append(p.warnings, warnings...)
	return problems.Err()
}

// collect moves input problems from err to the list, and returns any other error.
func collect(problems *problem.List, err error) error {
	var more problem.List
	if !errors.As(err, &more) {
		return err
	}
	*problems = append(*problems, more...)
	return nil
}
