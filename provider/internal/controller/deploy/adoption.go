package deploy

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/adoption"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/adoption/dropped"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/adoption/helm"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/ownership"
)

// Transfer is what the inputs say for an adoption, and for a hand-over.
type Transfer struct {
	// Comparison is the inputs' side of the search for settings that an adoption would drop, or nil while they are unknown.
	Comparison *dropped.Request
	Recipe     helm.Recipe
}

func (d *Deployment) mayTakeOver() bool { return d.Settings.Adopt }

// surveyOldOwner finds out what the preflight gate needs in order to judge an adoption.
func (d *Deployment) surveyOldOwner(c *kube.Client, in ownership.Install) {
	program := adoption.Program{URN: d.URN, Rendered: d.Result, ChartVersion: d.Release.Chart, Comparison: d.Comparison}
	d.run.Adoption.Survey = adoption.TakeSurvey(d.ctx, c, in, program)
}

// mayUndo reports whether the run may be an attempt at an adoption, whose writes a failure undoes.
func (d *Deployment) mayUndo() bool { return d.run.Adoption.Survey.MayAdopt }

// displaceOldResources keeps Pulumi from deleting the resources of an adopted Chart.
func (d *Deployment) displaceOldResources(after pulumi.Resource) error {
	return d.run.Adoption.RegisterNotes(d.ctx, d.URN.Name(), d.ChildOptions(after))
}
