package gate

import (
	"context"
	"fmt"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/gate/rollout"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/gate/teardown"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// This file is a run's part in an adoption; install/adoption.go has the plans.

// attempt saves the objects, and then lets awslbc's writes remove the old owner's fields. Call it once
// the state has the preflight gate, since only that gate's delete can undo this after a kill.
func (r *run) attempt(ctx context.Context, plan install.Plan) error {
	r.session.adopting.Store(true)
	if err := plan.Record.SaveOriginals(ctx, r.Client, plan.Originals); err != nil {
		return err
	}
	return r.carryOut(ctx, install.Plan{TakeFields: plan.TakeFields}, teardown.Patience{})
}

// Adopting reports whether this run has begun an attempt at an adoption, and has not committed it.
func (s *Session) Adopting() bool { return s.adopting.Load() }

// Committed reports whether this run has made an adoption final.
func (s *Session) Committed() bool { return s.committed.Load() }

// Fail notes that a step of the install has failed, and undoes an attempt at an adoption. It must be
// called before the step returns, since the engine then ends the run and waits for nothing else.
func (s *Session) Fail(ctx context.Context, step resource.URN) {
	s.Writes.End(step)
	s.noteFailure(step.Name())
	s.Abort(ctx)
}

// Abort undoes this run's attempt at an adoption, if it has made one. A gate that was interrupted leaves that to the next run.
func (s *Session) Abort(ctx context.Context) {
	g := &s.guard
	g.mutex.Lock()
	shared := g.shared
	g.mutex.Unlock()
	if !s.Adopting() || shared == nil || ctx.Err() != nil {
		return
	}
	switch undone, err := s.undo(ctx, time.Duration(shared.Settings.ReadyTimeoutSeconds)*time.Second); {
	case err != nil:
		g.log.Warn(fmt.Sprintf("the adoption has failed, and could not be undone: %v\nRun `pulumi up` to try it again, "+
			"or revert the change to the program and run `pulumi up` to undo it", err))
	case undone:
		if _, said := s.said.LoadOrStore(undoneNotice, true); !said {
			g.log.Warn(undoneNotice)
		}
	}
}

const undoneNotice = "the adoption has failed and is undone, so the controller is its old owner's as before. " +
	"Run `pulumi up` to try again, or revert the change to the program"

// undo returns false if the adoption is final already.
func (s *Session) undo(ctx context.Context, timeout time.Duration) (undone bool, err error) {
	// The steps that run beside the failed one may need the guard's mutex in order to end.
	if err := s.Writes.stop(ctx, timeout); err != nil {
		return false, err
	}
	s.guard.mutex.Lock()
	defer s.guard.mutex.Unlock()
	s.guard.refused = true
	r, err := s.connect()
	if err != nil {
		return false, err
	}
	r.stack = s.guard.change.Stack
	plan, _, err := r.decide(ctx, r.request(install.Abort))
	if err == nil {
		err = r.carryOut(ctx, plan, teardown.Patience{Timeout: teardown.StopTimeout})
	}
	return plan.Undo != nil, r.Explain(ctx, err)
}

// Drain replaces the pods that would stop with no warning, just before the Deployment is written.
func (s *Session) Drain(ctx context.Context, next manifest.Object) error {
	g := &s.guard
	g.mutex.Lock()
	if g.shared == nil {
		g.mutex.Unlock()
		return nil
	}
	r, err := s.connect()
	g.mutex.Unlock()
	if err != nil {
		return err
	}
	return r.Explain(ctx, rollout.DrainTo(ctx, r.Client, r.manifest(), next, r.timeout()))
}
