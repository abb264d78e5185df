package deploy

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/dropped"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/gate"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install/helm"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// This file is the component's part in an adoption; install/adoption.go has the plans.

// takeover finds out what the preflight gate needs to judge an adoption. That gate reports a failure too.
func (d *Deployment) takeover(ctx context.Context, c *kube.Client, cluster install.Snapshot) (t install.Takeover) {
	var old oldResources
	var err error
	// An earlier attempt may have taken the fields by which a Chart's objects are known.
	byPulumi := func(o *kube.Meta) bool { return install.IsPulumiResource(o) }
	if d.placement.Record != nil || slices.ContainsFunc(slices.Collect(maps.Values(cluster.Objects)), byPulumi) {
		if old, err = d.findOldResources(cluster.Objects); err != nil {
			// The gate refuses a Chart that was not found, unless the user has seen to it.
			d.Log.Warn(fmt.Sprintf("adopt: this stack's state could not be read, so a Chart in it cannot be found: %v", err))
		}
	}
	t.Displaced = old.displaced
	if d.Comparison != nil {
		t.Dropped, err = d.findDropped(ctx, c, old.deleted)
		t.Err = c.Explain(ctx, err)
	}
	return t
}

// findDropped compares the objects that the adoption writes or deletes with those that the inputs give.
func (d *Deployment) findDropped(ctx context.Context, c *kube.Client, deletedByPulumi []manifest.Ref) (dropped.Report, error) {
	release, err := helm.Read(ctx, c, d.Install.Names)
	if err != nil {
		return dropped.Report{}, err
	}
	req := *d.Comparison
	req.Manifest, req.Values, req.Upgrade = release.Objects, release.Values, true

	// A service account that the program no longer makes stays, if the pods still use it.
	account := manifest.CoreRef(manifest.KindServiceAccount, d.Install.Namespace, d.Install.ServiceAccount)
	refs := slices.DeleteFunc(slices.Concat(release.Refs(), deletedByPulumi), account.Same)
	for _, child := range d.Children {
		if !child.Shared && child.Phase != manifest.PhaseFoundation {
			refs = append(refs, child.Ref)
			req.Next = append(req.Next, prop.Reveal(map[string]any(child.Object)).(map[string]any))
		}
	}
	refs = slices.DeleteFunc(refs, func(ref manifest.Ref) bool { return ref.Kind == manifest.KindSecret })
	originals, err := install.ReadOriginals(ctx, c, d.placement.Record, refs)
	if err != nil {
		return dropped.Report{}, err
	}
	req.Live = slices.Collect(maps.Values(originals))
	if running := originals[d.Install.DeploymentRef()]; running != nil {
		req.Upgrade = chart.VersionIn(running.Text("metadata", "labels", manifest.LabelChart)) != d.Release.Chart
	}
	return dropped.Find(req)
}

// markAttempt has a later attempt at an adoption write the object again. The count stays from then on.
func (d *Deployment) markAttempt(o manifest.Object) {
	if d.Settings.Attempt > 1 {
		o.Annotate(manifest.AnnotationAttempt, strconv.Itoa(d.Settings.Attempt))
	}
}

// drain comes before the write of a Deployment that may have pods of the chart's own template.
func (d *Deployment) drain(next manifest.Object) error {
	if !d.placement.Imports || d.ctx.DryRun() {
		return nil
	}
	// The component waits for the Deployment, so its context is live, and ends at an interrupt.
	return d.session.Drain(d.ctx.Context(), prop.Reveal(map[string]any(next)).(map[string]any))
}

// Conclude returns the component's error, given that of registering it. No adoption is left half done.
func (d *Deployment) Conclude(err error) error {
	if !d.session.Adopting() {
		return err
	}
	d.session.Abort(d.ctx.Context())
	if err == nil {
		return install.ErrUncommitted
	}
	return err
}

// displace registers a note in the place of each resource that stood for the objects before, so that
// Pulumi does not delete that. Until the commit those stay in the state as they are, for a program
// that goes back to them. The notes stay for good, since dropping them would be a change in a later run.
func (d *Deployment) displace(after pulumi.Resource) error {
	urns := d.placement.Displaced
	if d.session.Committed() || d.ctx.DryRun() && d.placement.Adopts {
		urns = slices.Concat(urns, d.session.Takeover.Displaced)
		if earlier := d.placement.Record; earlier != nil {
			urns = append(urns, earlier.Displaced...)
		}
	}
	var failures []error
	for _, urn := range slices.Compact(slices.Sorted(slices.Values(urns))) {
		old := resource.URN(urn)
		name := fmt.Sprintf("%s-adopted-%s-%s", d.URN.Name(), old.Type().Name(), old.Name())
		failures = append(failures, d.ctx.RegisterResource(gate.AdoptedType, name, nil, &struct{ pulumi.CustomResourceState }{},
			append(d.ChildOptions(after), pulumi.Aliases([]pulumi.Alias{{URN: pulumi.URN(urn)}}))...))
	}
	return errors.Join(failures...)
}
