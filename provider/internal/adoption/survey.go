package adoption

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/adoption/dropped"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/adoption/helm"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/render"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/ownership"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// NoteType is the type of the note that takes the place of a resource of an adopted Chart.
const NoteType = "awslbc:note:Adopted"

// Survey is what only the component can find out about an install that it is to adopt, since that takes the chart or the stack's state.
type Survey struct {
	// MayAdopt says that this run may be an attempt at an adoption.
	MayAdopt bool
	Dropped  dropped.Report
	// Err is set if a read for Dropped has failed.
	Err error
	// Displaced are the URNs of other resources of the stack that stand for the objects, such as a Chart's children.
	Displaced []string
	// record is the install's, or nil.
	record *ownership.Record
}

// Program is the component's side of a Survey.
type Program struct {
	URN      resource.URN
	Rendered *render.Result
	// ChartVersion is that of the inputs.
	ChartVersion string
	// Comparison is the inputs' side of the search for dropped settings, or nil while a preview does not know them.
	Comparison *dropped.Request
}

// TakeSurvey reads nothing in a run that cannot be an adoption. A failure is left for the preflight gate to report.
func TakeSurvey(ctx *pulumi.Context, c *kube.Client, in ownership.Install, program Program) Survey {
	survey := Survey{record: in.Record}
	survey.MayAdopt = IsAttempt(in) || survey.unfinished() != nil || in.MayTakeOver && in.IsReleased()
	if !survey.MayAdopt {
		return survey
	}
	var old oldResources
	var err error
	// An earlier attempt may have taken the fields by which a Chart's objects are known.
	byPulumi := func(o *kube.Meta) bool { return isPulumiResource(o) }
	if survey.unfinished() != nil || slices.ContainsFunc(slices.Collect(maps.Values(in.Objects)), byPulumi) {
		if old, err = findOldResources(ctx, in, program); err != nil {
			// The preflight gate refuses a Chart that was not found, unless the user has seen to it.
			c.Log.Warn(fmt.Sprintf("adopt: this stack's state could not be read, so a Chart in it cannot be found: %v", err))
		}
	}
	survey.Displaced = old.displaced
	if program.Comparison != nil {
		survey.Dropped, err = program.findDropped(ctx.Context(), c, survey.unfinished(), old.deleted)
		survey.Err = c.Explain(ctx.Context(), err)
	}
	return survey
}

// unfinished returns the record of an earlier attempt, or nil.
func (s Survey) unfinished() *ownership.Record {
	if s.record == nil || !s.record.Adopting {
		return nil
	}
	return s.record
}

// findDropped compares the objects that the adoption writes or deletes with those that the inputs give.
func (p Program) findDropped(ctx context.Context, c *kube.Client, record *ownership.Record, deletedByPulumi []manifest.Ref) (dropped.Report, error) {
	release, err := helm.Read(ctx, c, p.Rendered.Install.Names)
	if err != nil {
		return dropped.Report{}, err
	}
	req := *p.Comparison
	req.Manifest, req.Values, req.Upgrade = release.Objects, release.Values, true

	// A service account that the program no longer makes stays, if the pods still use it.
	account := manifest.CoreRef(manifest.KindServiceAccount, p.Rendered.Install.Namespace, p.Rendered.Install.ServiceAccount)
	refs := slices.DeleteFunc(slices.Concat(release.Refs(), deletedByPulumi), account.Same)
	for _, child := range p.Rendered.Children {
		if !child.Shared && child.Phase != manifest.PhaseFoundation {
			refs = append(refs, child.Ref)
			req.Next = append(req.Next, prop.Reveal(map[string]any(child.Object)).(map[string]any))
		}
	}
	refs = slices.DeleteFunc(refs, func(ref manifest.Ref) bool { return ref.Kind == manifest.KindSecret })
	originals, err := readOriginals(ctx, c, record, refs)
	if err != nil {
		return dropped.Report{}, err
	}
	req.Live = slices.Collect(maps.Values(originals))
	if running := originals[p.Rendered.Install.DeploymentRef()]; running != nil {
		req.Upgrade = chart.VersionIn(running.Text("metadata", "labels", manifest.LabelChart)) != p.ChartVersion
	}
	return dropped.Find(req)
}

// RegisterNotes registers a note in the place of each resource that stood for the objects before, so that Pulumi does not
// delete that resource. Until the commit those resources stay in the state as they are, for a program that goes back to them.
// The notes stay for good, since dropping them would be a change in a later run.
func (a *Attempt) RegisterNotes(ctx *pulumi.Context, component string, opts []pulumi.ResourceOption) error {
	if a.Survey.unfinished() != nil && !a.committed.Load() && !ctx.DryRun() {
		return nil
	}
	urns := cmp.Or(a.Survey.record, &ownership.Record{}).Displaced
	if a.committed.Load() || ctx.DryRun() {
		urns = sortedSet(urns, a.Survey.Displaced)
	}
	var failures []error
	for _, urn := range urns {
		old := resource.URN(urn)
		name := fmt.Sprintf("%s-adopted-%s-%s", component, old.Type().Name(), old.Name())
		failures = append(failures, ctx.RegisterResource(NoteType, name, nil, &struct{ pulumi.CustomResourceState }{},
			append(slices.Clip(opts), pulumi.Aliases([]pulumi.Alias{{URN: pulumi.URN(urn)}}))...))
	}
	return errors.Join(failures...)
}
