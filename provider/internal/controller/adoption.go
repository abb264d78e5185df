package controller

import (
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/adoption/dropped"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/adoption/helm"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/render"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/credential"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// This file has what the inputs say for an adoption, and for a hand-over.

// comparison returns the inputs' side of the search for dropped settings, or nil if a preview does not know all of them.
func (p *prepared) comparison() *dropped.Request {
	if p.moreValues || p.Namespace.Unknown || prop.Has[prop.Unknown](p.given.Values) {
		return nil
	}
	return &dropped.Request{
		Given:     prop.Reveal(p.given.Values).(map[string]any),
		Defaults:  p.chart.Defaults(),
		GivesRole: p.IAM != nil,
		Render: func(given map[string]any) ([]manifest.Object, error) {
			return render.Plain(p.chart, p.ReleaseName.V, p.Namespace.V, given)
		},
	}
}

// recipe says how Helm would make the same install.
func (p *prepared) recipe() helm.Recipe {
	location, fromRepository := p.Chart.Location()
	quoted := problem.ShellQuote(location)
	if credential.Hide(location) != location {
		// The address may hold a token. With this in its place, the command stops until the user has given it.
		quoted = `"${CHART:?set it to the address of the chart}"`
	}
	switch {
	case fromRepository:
		quoted = chart.Name + " --repo " + quoted + " --version " + problem.ShellQuote(p.chart.Version())
	case p.Chart.Path == "":
		quoted += " --version " + problem.ShellQuote(p.chart.Version())
	}
	return helm.NewRecipe(quoted, p.given.Values)
}
