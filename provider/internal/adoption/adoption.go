// Package adoption moves a running controller between owners: from Helm or another tool to awslbc, and back.
//
// An adoption is a transaction. It begins by saving the objects as they are. Until it commits, it only edits
// those objects and adds others, and the old owner's claim stays whole: Helm's records, or a Chart's place in the
// state. So it can be undone by restoring what it has edited and deleting what it has added. It commits in
// the admission gate, when all checks have passed.
package adoption

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/adoption/helm"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/ownership"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/ownership/fields"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/teardown"
)

// CanBeUndone reports whether an adoption has begun and has not been committed. One that a release before
// 0.3.0 began has saved no objects, and so is final once it has reached the pods.
func CanBeUndone(in ownership.Install) bool {
	r := in.Record
	return r != nil && r.Adopting && !r.Committed && (r.Entry(r.OriginalsRef()) != nil || in.RunsForeignPods())
}

// IsAttempt reports whether an `up` is an attempt at an adoption. A working install that takes in one more object is no adoption.
func IsAttempt(in ownership.Install) bool {
	foreign := in.Foreign()
	return CanBeUndone(in) || in.MayTakeOver && len(foreign) > 0 && (!in.Record.Worked() || foreign[in.DeploymentRef()] != nil)
}

// An Attempt is one run's part in an adoption. In a run that adopts nothing, its methods do nothing.
type Attempt struct {
	// Survey is what the component has found of the old owner.
	Survey Survey
	// Writes has the steps that may be writing now.
	Writes Writes

	// underway holds from Begin until the record says that the adoption is committed. committed is set when Commit has finished.
	underway, committed atomic.Bool
	// undoing has steps that fail side by side undo the adoption one after the other.
	undoing sync.Mutex
}

// Underway reports whether this run has begun an adoption, and has not committed it.
func (a *Attempt) Underway() bool { return a.underway.Load() }

// Begin saves the objects, and then lets awslbc's writes remove the old owner's fields. record is the one that the
// preflight gate has written. The state must have that gate, since only its delete can undo this after a kill.
func (a *Attempt) Begin(ctx context.Context, c *kube.Client, in ownership.Install, record *ownership.Record) error {
	a.underway.Store(true)
	if err := saveOriginals(ctx, c, record, inherited(in, record)); err != nil {
		return err
	}
	return fields.Take(ctx, c, in.Claimed())
}

// inherited lists the live objects that an attempt may edit, and did not make itself.
func inherited(in ownership.Install, record *ownership.Record) []manifest.Ref {
	return slices.DeleteFunc(slices.Collect(maps.Keys(in.Claimed())), func(ref manifest.Ref) bool {
		return !record.Proved(ref, in.Objects[ref].UID)
	})
}

const runWhole = "run `pulumi up` with no --target or --exclude"

var (
	// ErrNoPreflight refuses an attempt in a run that has left the preflight gate out.
	ErrNoPreflight = errors.New("adopt: an adoption cannot leave out the preflight gate; " + runWhole)
	// ErrUncommitted stops a run that has begun an adoption and never reached its commit. Pulumi would
	// go on to delete the old owner, and with it the controller.
	ErrUncommitted = errors.New("adopt: this run has left out or skipped the end of the adoption, so it stops before it deletes anything; " + runWhole)
)

// CheckAllWritten refuses to commit while any object is still as the old owner wrote it.
func CheckAllWritten(in ownership.Install) error {
	unwritten := in.Claimed()
	maps.DeleteFunc(unwritten, func(_ manifest.Ref, o *kube.Meta) bool { return manifest.Ours(o) })
	if !CanBeUndone(in) || len(unwritten) == 0 {
		return nil
	}
	return fmt.Errorf("adopt: these objects have not been written; %s:%s", runWhole, manifest.Listed(slices.Collect(maps.Keys(unwritten))))
}

// Commit makes the adoption final, and leaves Helm no way to write to the objects or to delete them. The record
// says first that there is no way back, so the next `up` finishes what a run that is killed here has left.
func (a *Attempt) Commit(ctx context.Context, c *kube.Client, in ownership.Install) error {
	release, err := helm.Read(ctx, c, in.Names)
	if err != nil {
		return err
	}
	record := in.Record.Clone()
	record.Committed = true
	if err := record.Save(ctx, c); err != nil {
		return err
	}
	a.underway.Store(false)

	if err := release.Disarm(ctx, c); err != nil {
		return err
	}
	// The records stay Helm's, with no trace of the edit.
	for _, ref := range release.Records {
		if err := fields.Drop(ctx, c, ref); err != nil {
			return err
		}
	}
	for ref := range in.Claimed() {
		err := kube.Edit(ctx, c, ref, func(o *kube.Meta) error {
			delete(o.Annotations, manifest.AnnotationRelease)
			delete(o.Annotations, manifest.AnnotationReleaseNamespace)
			return nil
		})
		if err != nil {
			return err
		}
	}
	a.committed.Store(true)
	return nil
}

// Abort undoes the adoption after a step has failed, and returns the warning to print, if there is one.
func (a *Attempt) Abort(ctx context.Context, c *kube.Client, subject ownership.Subject, timeout time.Duration) (warning string) {
	switch undone, err := a.undo(ctx, c, subject, timeout); {
	case err != nil:
		return fmt.Sprintf("the adoption has failed, and could not be undone: %v\nRun `pulumi up` to try it again, "+
			"or revert the change to the program and run `pulumi up` to undo it", c.Explain(ctx, err))
	case undone:
		return "the adoption has failed and is undone, so the controller is its old owner's as before. " +
			"Run `pulumi up` to try again, or revert the change to the program"
	}
	return ""
}

func (a *Attempt) undo(ctx context.Context, c *kube.Client, subject ownership.Subject, timeout time.Duration) (undone bool, err error) {
	if err := a.Writes.stop(ctx, timeout); err != nil {
		return false, err
	}
	a.undoing.Lock()
	defer a.undoing.Unlock()
	in, err := ownership.Observe(ctx, c, subject, teardown.Unlisted(subject.Names)...)
	if err != nil || in.CheckCluster() != nil || len(in.Rivals) > 0 || !CanBeUndone(in) {
		return false, err
	}
	return true, PlanUndo(in, false).Apply(ctx, c, timeout)
}

// isAlone reports whether the cluster has no other install of awslbc's, so that awslbc's marks can go from the CRDs too.
func isAlone(in ownership.Install) bool {
	return !slices.ContainsFunc(in.Records, func(r *ownership.Record) bool { return r.ID != in.ID })
}
