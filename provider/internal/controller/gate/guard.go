package gate

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/certs"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/health"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/impact"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/ownership"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/parallel"
)

// A guard sees to it that no step of a run goes unjudged. The preflight gate judges the whole change, but --target or
// --exclude can leave out that gate or any write, and that gate never sees what a transform does. So each write is
// compared with the approved change first, and is judged against the live cluster if it departs from that change.
//
// The guard refuses only steps, so it never stops a command that skips the component.
type guard struct {
	mutex sync.Mutex
	// preflight is nil until that gate has been registered.
	preflight atomic.Pointer[PreflightResult]
	// approved is nil until the preflight gate, or the first step of a run without it, has passed the checks.
	approved *approval
	// skips says that there is no cluster, or that this preview cannot judge. refused says that a step has been refused.
	skips, refused bool
}

// PreflightResult is the preflight gate as the engine has registered it, whether or not it has run.
type PreflightResult struct {
	// Inputs have the gate's ID and its cluster, as the other gates' inputs do.
	Inputs               Shared
	Args                 PreflightArgs
	PreviousAllowEntries []string
	// Checkable says that there is a cluster, and that the inputs which decide a change are known.
	Checkable, Preview bool
	Log                kube.Logger
}

// ErrRefused is for the steps that come after a refusal, so that steps which run side by side give the reason once.
var ErrRefused = errors.New("the change has been refused")

func (g *guard) accept(approved *approval) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.approved = approved
}

// start has the guard judge steps from now on, and returns what the preflight gate has approved, if anything.
func (g *guard) start(result PreflightResult, preflightRan bool) *approval {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.preflight.Store(&result)
	// A preflight gate that has run and approved nothing has warned that this preview cannot read the cluster.
	g.skips = !result.Checkable || result.Preview && preflightRan && g.approved == nil
	return g.approved
}

// connect returns an operation that belongs to no gate.
func (g *guard) connect(r *Run) (*operation, error) {
	result := g.preflight.Load()
	return r.connect(result.Inputs, result.Preview, result.Preview, result.Log)
}

// SkipChecksForUnknownInputs ends the judging, at a preview that does not know what a write would do.
func (r *Run) SkipChecksForUnknownInputs() {
	r.guard.mutex.Lock()
	defer r.guard.mutex.Unlock()
	r.guard.skips = true
}

// Admit returns nil if the write may be made.
func (r *Run) Admit(ctx context.Context, write Write) error {
	g := &r.guard
	g.mutex.Lock()
	defer g.mutex.Unlock()
	result := g.preflight.Load()
	r.noteStep(result != nil && result.Preview)
	switch {
	case result == nil || g.skips:
		return nil
	case g.refused:
		return ErrRefused
	}
	op, err := g.connect(r)
	if err == nil {
		err = op.Explain(ctx, g.judge(ctx, op, write))
	}
	if g.refused = isRefusal(err); err == nil || g.refused || !result.Preview {
		return err
	}
	r.WarnUnchecked(ctx, result.Log, err)
	g.skips = true
	return nil
}

func (g *guard) judge(ctx context.Context, op *operation, write Write) error {
	if g.approved == nil {
		approved, err := op.approveWithoutPreflight(ctx, *g.preflight.Load(), write)
		if err != nil {
			return err
		}
		g.approved = approved
	}
	touchesCertificate := write.Secret != nil || write.Deployment != nil || write.Webhooks != nil
	if !touchesCertificate && !write.bearsOnBalancers() {
		return nil
	}
	// Until the new Deployment has been written, the controller runs under its previous names.
	names := g.approved.Install.RunningNames()
	if write.Phase > manifest.PhaseDeployment {
		names = op.Names
	}
	readRunning := parallel.Start(func() (*appsv1.Deployment, error) {
		return kube.Get[appsv1.Deployment](ctx, op.Client, names.DeploymentRef())
	})
	if err := op.checkStillOurs(ctx); err != nil {
		return err
	}
	running, err := readRunning()
	if err == nil && touchesCertificate {
		err = op.judgeCertificate(ctx, running, write)
	}
	if err == nil && write.bearsOnBalancers() {
		err = g.judgeImpact(ctx, op, running, names, write)
	}
	return err
}

// approveWithoutPreflight runs the preflight gate's checks for a run that has left that gate out, or has found it
// unchanged. The inputs count as unchanged, so only the step's own write shows what this run changes.
func (op *operation) approveWithoutPreflight(ctx context.Context, result PreflightResult, write Write) (*approval, error) {
	records, err := ownership.ReadRecords(ctx, op.Client)
	if err != nil {
		return nil, err
	}
	// The copy gets the names and the entries of allow that the preflight gate would have had in its state.
	standIn := *op
	if record := records.ByID(op.ID); record != nil {
		standIn.Previous = &record.Names
	}
	// A state from before 0.3.0 does not have the entries of the gate's last run, so all entries count as used.
	if op.Cluster != "" {
		standIn.former.Settings.Allow = result.PreviousAllowEntries
	}
	return standIn.approve(ctx, proposal{previous: &result.Args, next: result.Args, write: &write})
}

// checkStillOurs refuses a write if another stack has taken the install since the change was approved.
func (op *operation) checkStillOurs(ctx context.Context) error {
	records, err := ownership.ReadRecords(ctx, op.Client)
	if err != nil {
		return err
	}
	return refuse(ownership.Identify(op.Subject, ownership.Snapshot{Records: records}).CheckRivals())
}

// judgeCertificate refuses a write after which a webhook would not trust a pod's certificate.
func (op *operation) judgeCertificate(ctx context.Context, running *appsv1.Deployment, write Write) error {
	serving, err := certs.ReadServing(ctx, op.Client, op.Manifest(), running, write.Write)
	if err != nil {
		return err
	}
	// A preview has not made the writes that come first, so only an `up` can judge the trust.
	if !op.preview {
		err = serving.CheckTrust(write.Write)
	}
	if err := errors.Join(err, serving.CheckLifetime(write.Write)); err != nil || !write.Rolls {
		return refuse(err)
	}
	warnings, err := health.WarnOfNoSpareNode(ctx, op.Client, running, write.Deployment)
	op.warn(warnings...)
	return err
}

// judgeImpact compares a write with the approved change. It assesses the write against the live cluster if the two differ,
// or if an earlier write was left out.
func (g *guard) judgeImpact(ctx context.Context, op *operation, running *appsv1.Deployment, names manifest.Names, write Write) error {
	classes, _, err := impact.ReadClasses(ctx, op.Client)
	if err != nil {
		return err
	}
	next := *g.approved
	next.Install.Running, next.Install.Previous = running, &names
	next.Before, next.Begun = classes.WithPods(running), !op.preview
	if !op.preview {
		next.After = write.asFarAsWritten(next.After, next.Before)
	}
	write.applyTo(&next.Change)
	next.pruned = slices.Concat(next.pruned, write.pruned)

	change := next.afterPruning()
	if err := change.CheckDefaultClass(write.Rolls); err != nil || manifest.Digest(change.After) == manifest.Digest(g.approved.afterPruning().After) {
		return refuse(err)
	}
	assessment, err := impact.Assess(ctx, op.Client, change)
	if err != nil {
		return err
	}
	if err := errors.Join(assessment.CheckNeighbours(), assessment.Check()); err != nil {
		return refuse(err)
	}
	op.warn(assessment.Notices()...)
	g.approved = &next
	return nil
}
