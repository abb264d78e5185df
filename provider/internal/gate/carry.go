package gate

import (
	"context"
	"sync"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/gate/fields"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/gate/teardown"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/gate/transfer"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install"
)

// released holds the installs that this run has applied the teardown policy to.
var released sync.Map

// request returns what the gate knows, as a question for install.Decide.
func (r *run) request(command install.Command) install.Request {
	req := install.Request{Command: command, Preview: r.preview, Stack: r.stack, Overrides: install.FromEnvironment()}
	req.ProgramTeardown = r.session.Teardown
	req.Change = install.Change{
		Install:   r.manifest(),
		Claim:     r.Claim,
		Adopt:     r.Adopt,
		AfterCRDs: r.AfterCRDs,
		Replicas:  r.Replicas,
		Versions:  r.Versions,
		Allow:     r.Allowance(r.preview),
		Teardown:  r.Teardown,
		Takeover:  r.session.Takeover,
		Identity:  r.Identity,
		Recipe:    r.Recipe,
	}
	req.Identity.Created = r.MakesIAM
	return req
}

// decide observes the cluster and asks what to do there.
func (r *run) decide(ctx context.Context, req install.Request) (install.Plan, install.Snapshot, error) {
	cluster := install.Observe(ctx, r.Client, req)
	plan, err := planFor(req, cluster)
	return plan, cluster, err
}

func planFor(req install.Request, cluster install.Snapshot) (install.Plan, error) {
	decision := install.Decide(req, cluster)
	if decision.Refusal != nil && decision.State != install.Unknown {
		return install.Plan{}, refusal{decision.Refusal}
	}
	return decision.Plan, decision.Refusal
}

// announce prints what a plan has to say.
func (r *run) announce(plan install.Plan) {
	for _, notice := range plan.Notices {
		// A step that is judged again may have the same to say.
		if _, said := r.session.said.LoadOrStore(notice, true); !said {
			r.Log.Warn(notice)
		}
	}
	if r.preview {
		for _, forecast := range plan.Forecast {
			r.Log.Warn(forecast)
		}
	}
}

// carryOut does what a plan says, and decides nothing.
func (r *run) carryOut(ctx context.Context, plan install.Plan, patience teardown.Patience) error {
	// An install of 0.1.0 has no ID.
	key := [...]string{r.Host(), r.ID, r.DeploymentRef().ID()}
	if _, done := released.Load(key); plan.Release != nil && !done {
		if err := teardown.Release(ctx, r.Client, r.manifest(), *plan.Release); err != nil {
			return err
		}
		released.Store(key, true)
	}
	if plan.Record != nil {
		if err := plan.Record.Lock(ctx, r.Client, plan.Superseded); err != nil {
			return err
		}
	}
	if err := fields.Take(ctx, r.Client, plan.TakeFields); err != nil {
		return err
	}
	if err := r.transfer(ctx, plan); err != nil {
		return err
	}
	if plan.SharedGroup != nil {
		if err := teardown.DeleteSharedGroup(ctx, r.Client, *plan.SharedGroup); err != nil {
			return err
		}
	}
	if err := teardown.Remove(ctx, r.Client, plan.Remove, patience); err != nil {
		return err
	}
	if plan.Stopped != nil {
		if err := teardown.FreeSpareObjects(ctx, r.Client, *plan.Stopped); err != nil {
			return err
		}
	}

	var err error
	switch {
	case plan.FinishedRecord != nil:
		err = plan.FinishedRecord.Save(ctx, r.Client)
	case plan.DropRecord != nil:
		err = plan.DropRecord.Delete(ctx, r.Client)
	}
	if err == nil && plan.Farewell != "" {
		r.Log.Warn(plan.Farewell)
	}
	return err
}

// transfer carries out the part of a plan that moves the install between owners.
func (r *run) transfer(ctx context.Context, plan install.Plan) error {
	switch {
	case plan.Commit != nil:
		err := transfer.Commit(ctx, r.Client, *plan.Commit)
		r.session.adopting.Store(false)
		r.session.committed.Store(err == nil)
		return err
	case plan.Undo != nil:
		return transfer.Undo(ctx, r.Client, r.manifest(), *plan.Undo, r.timeout())
	case plan.HandOver != nil:
		return transfer.HandOver(ctx, r.Client, r.manifest(), r.ID, *plan.HandOver, r.timeout())
	}
	return nil
}
