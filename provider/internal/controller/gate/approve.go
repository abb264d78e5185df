package gate

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/adoption"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/allow"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/certs"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/crd"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/impact"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/ownership"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/ownership/fields"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/parallel"
)

// An approval is a change that has passed the checks.
type approval struct {
	// Change has the cluster as it was when the change was approved. Its After is from before anything is pruned.
	impact.Change
	// pruned are the objects whose deletion is part of the approved change.
	pruned []manifest.Ref
	// record is the one that the `up` begins with, and adopts says that the `up` is an attempt at an adoption.
	record *ownership.Record
	adopts bool
	// notices are the warnings about the change. forecasts say what later steps will do, and are for a preview.
	notices, forecasts []string
}

// proposal is a change that is put to the checks.
type proposal struct {
	// previous is nil for a new install.
	previous *PreflightArgs
	next     PreflightArgs
	// write is set if the run has left the preflight gate out. It is the step that has come first instead.
	write *Write
}

// approve judges a change and, unless this is a preview, records it in the cluster.
func (op *operation) approve(ctx context.Context, p proposal) (*approval, error) {
	a, err := op.judge(ctx, p)
	if err != nil {
		return nil, err
	}
	op.warn(a.notices...)
	if op.preview {
		op.warn(a.forecasts...)
		return a, nil
	}
	return a, op.writeRecord(ctx, a)
}

// judge runs the checks, and changes nothing. A new refusal goes in its list of checks.
func (op *operation) judge(ctx context.Context, p proposal) (*approval, error) {
	found, err := op.observe(ctx, p.next)
	if err != nil {
		return nil, err
	}
	in := found.install
	// These come first, since each would make the other refusals misleading.
	if err := cmp.Or(in.CheckUnreadable(), in.CheckCluster(), in.CheckTerminating(crd.Refs(p.next.CRDs))); err != nil {
		return nil, refuse(err)
	}

	a := &approval{record: in.Begun(), adopts: adoption.IsAttempt(in)}
	a.Install, a.Allowed = in, op.allowed(in, p.next)
	var candidate adoption.Candidate
	if a.adopts {
		if p.write != nil {
			return nil, refuse(adoption.ErrNoPreflight)
		}
		if candidate, err = adoption.Observe(ctx, op.Client, in, op.adoptionRequest(p.next, a.Allowed)); err != nil {
			return nil, err
		}
		candidate.NoteIn(a.record)
	}
	willPrune := in.WillPrune(a.record)
	op.describeChange(a, p, found.classes.WithPods(in.Running), willPrune)
	assessment, err := impact.Assess(ctx, op.Client, a.afterPruning())
	if err != nil {
		return nil, err
	}
	neighbourhood, err := adoption.ReadNeighbourhood(ctx, op.Client, in, assessment.Others)
	if err != nil {
		return nil, err
	}

	ofOwners := cmp.Or(in.CheckRivals(), impact.CheckClassOwner(in, found.liveClasses), neighbourhood.CheckForeign())
	refusals := []error{
		checkKubernetesVersion(found.version),
		neighbourhood.Advise(ofOwners, assessment.CheckNeighbours()),
		op.Identity.CheckAccount(in),
		op.Identity.CheckLocation(op.former.Settings.Identity.Location),
		cmp.Or(adoption.CheckSelector(in, p.next.Selector), impact.CheckNames(in, p.next.Selector)),
		certs.CheckIssuer(in, found.issuer),
		assessment.Check(),
	}
	if a.adopts {
		refusals = append(refusals, candidate.Check())
	}
	// With the wrong names, all settings would seem to be dropped.
	if a.adopts && ofOwners == nil {
		refusals = append(refusals, candidate.CheckDropped())
	}
	if err := errors.Join(refusals...); err != nil {
		return nil, refuse(err)
	}

	a.notices = slices.Concat(assessment.Notices(), impact.MissingClass(in, willPrune), candidate.Notices())
	a.forecasts = slices.Concat(
		manifest.Notice("`up` adopts these objects:", slices.Collect(maps.Keys(in.Foreign()))),
		manifest.Notice("once the webhook answers, awslbc deletes these objects, which the install no longer has. It keeps any that "+
			"the pods still use. Pulumi's own list shows them as retained, or not at all:", willPrune))
	return a, nil
}

// observation is the part of the cluster that every change is judged against.
type observation struct {
	install ownership.Install
	// classes has the cluster's classes and params as they bear on load balancers, and liveClasses the classes as they are.
	classes     impact.Controller
	liveClasses []networkingv1.IngressClass
	// version is the cluster's, and issuer that of the install's cert-manager Certificate.
	version, issuer string
}

func (op *operation) observe(ctx context.Context, args PreflightArgs) (found observation, err error) {
	err = parallel.Do(
		func() (err error) {
			found.install, err = ownership.Observe(ctx, op.Client, op.Subject, crd.Refs(args.CRDs)...)
			return err
		},
		func() (err error) {
			found.classes, found.liveClasses, err = impact.ReadClasses(ctx, op.Client)
			return err
		},
		func() (err error) {
			found.version, err = op.Version(ctx)
			return err
		},
		func() (err error) {
			found.issuer, err = certs.ReadIssuer(ctx, op.Client, op.Names)
			return err
		})
	return found, err
}

// describeChange fills in what the live controller becomes.
func (op *operation) describeChange(a *approval, p proposal, live impact.Controller, willPrune []manifest.Ref) {
	var previous *impact.Controller
	if p.previous != nil && !a.Install.RunsForeignPods() {
		previous = new(p.previous.controller())
	}
	a.Before, a.After = live, live.Updated(previous, p.next.controller())
	a.CRDs = impact.CRDs{
		Controller: p.next.Controller, OfChart: p.next.CRDs, GatewayAPI: p.next.GatewayAPI,
		Flags: p.next.Balancers.Flags, MoreMayCome: op.preview && op.AfterCRDs,
	}
	// A run that has left the preflight gate out may never come to the gate that prunes, so its change is the one write alone.
	if p.write == nil {
		a.pruned = willPrune
	} else {
		p.write.applyTo(&a.Change)
	}
}

// afterPruning returns the change with the pruned classes and params taken out of its After.
func (a *approval) afterPruning() impact.Change {
	change := a.Change
	change.After = change.After.Without(a.pruned)
	return change
}

// allowed returns the input allow, with the part of this change that each entry is about. A retry may change anything else.
func (op *operation) allowed(in ownership.Install, args PreflightArgs) allow.Entries {
	chart := manifest.Digest(op.Versions.Chart)
	return allow.Entries{
		Listed: op.Allow, Previous: op.former.Settings.Allow, Unknown: op.AllowUnknown && op.preview,
		Pending: cmp.Or(in.Record, &ownership.Record{}).Consents,
		Subjects: map[string]string{
			allow.Replacement:       args.Balancers.Digest(),
			allow.ClusterNameChange: manifest.Digest(args.ClusterName),
			allow.DroppedSettings:   manifest.Digest(op.run.Adoption.Survey.Dropped.Stopping()),
			allow.RetainedChart:     chart,
			crd.AllowDowngrade:      chart,
		},
	}
}

// Allowances are the entries that the input allow can have.
var Allowances = []string{allow.Replacement, allow.ClusterNameChange, crd.AllowDowngrade, allow.RetainedChart, allow.DroppedSettings}

func (op *operation) adoptionRequest(args PreflightArgs, allowed allow.Entries) adoption.Request {
	return adoption.Request{
		Versions: op.Versions, Controller: args.Controller, ImageVersion: args.Balancers.Version, Replicas: op.Replicas,
		Identity: op.Identity, Allowed: allowed, Survey: op.run.Adoption.Survey, Preview: op.preview,
	}
}

// writeRecord writes the install's record, before anything is made.
func (op *operation) writeRecord(ctx context.Context, a *approval) error {
	if err := errors.Join(op.awaitKinds(ctx, a.CRDs), op.awaitNamespaces(ctx)); err != nil {
		return err
	}
	a.record.Consents = a.Allowed.InForce()
	// An `up` that fails leaves its later gates with the old policy, so the record has the new one until then.
	if op.Previous != nil && (op.Teardown != cmp.Or(op.former.Install, &Install{}).Teardown || a.record.Teardown != nil) {
		a.record.Teardown = new(ownership.Teardown(op.Teardown))
	}
	if err := a.record.Lock(ctx, op.Client, a.Install.Superseded); err != nil || a.adopts {
		return err
	}
	return fields.Take(ctx, op.Client, a.Install.Claimed())
}
