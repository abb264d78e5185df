package deploy

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/controller/gate"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/credential"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/health/rollout"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// registerGuard registers the hook that comes before each create and update in a phase. The engine
// calls it under every flag, and with the object as the user's transforms have left it.
func (d *Deployment) registerGuard(phase manifest.Phase) (*pulumi.ResourceHook, error) {
	// The hook may outlive the call that registered it.
	ctx := context.WithoutCancel(d.ctx.Context())
	judge := func(write *pulumi.ResourceHookArgs) error {
		old, next := manifest.Object(prop.FromMap(write.OldInputs)), manifest.Object(prop.FromMap(write.NewInputs))
		if phase == manifest.PhaseDeployment {
			d.sent.Store(&next)
			if len(old) > 0 {
				d.Log.Info(describeChanges(old, next))
			}
		}
		err := d.admit(ctx, phase, next, old)
		if err == nil && !d.run.BeginWrite(resource.URN(write.URN)) {
			err = gate.ErrRefused
		}
		if err == nil && phase == manifest.PhaseDeployment {
			err = d.drain(next)
		}
		return d.failStep(ctx, write, err)
	}
	name := fmt.Sprintf("awslbc-guard-%s", manifest.Digest(d.URN, phase))
	return d.ctx.RegisterResourceHook(name, judge, &pulumi.ResourceHookOptions{OnDryRun: true})
}

// failStep returns the error for a hook to fail its step with, or nil for nil.
func (d *Deployment) failStep(ctx context.Context, step *pulumi.ResourceHookArgs, err error) error {
	if err == nil {
		return nil
	}
	d.run.Fail(ctx, resource.URN(step.URN))
	// A hook's error does not pass the plugin's edge.
	return errors.New(credential.Hide(err.Error()))
}

// registerWriteEnd registers the hook that comes after each create and update. Only a run that
// may have to undo its writes needs to know that one has ended, so other runs have no such hook.
func (d *Deployment) registerWriteEnd() ([]*pulumi.ResourceHook, error) {
	if !d.mayUndo() {
		return nil, nil
	}
	hook, err := d.ctx.RegisterResourceHook("awslbc-written-"+manifest.Digest(d.URN), func(write *pulumi.ResourceHookArgs) error {
		d.run.EndWrite(resource.URN(write.URN))
		return nil
	}, nil)
	return []*pulumi.ResourceHook{hook}, err
}

func (d *Deployment) admit(ctx context.Context, phase manifest.Phase, o, old manifest.Object) error {
	write, err := gate.WriteOf(phase, o, old)
	if err != nil {
		return fmt.Errorf("a transform has made %s invalid: %w", write.Ref, err)
	}
	if d.ctx.DryRun() && prop.Has[prop.Unknown](decisive(o)) {
		d.run.SkipChecksForUnknownInputs()
		d.warnOfUnknowns()
	}
	if d.BeforeMutating != nil && write.Ref.Kind == manifest.KindMutatingWebhook && !d.ctx.DryRun() {
		if err := d.BeforeMutating(ctx); err != nil {
			return err
		}
	}
	return d.run.Admit(ctx, write)
}

// warnOfUnknowns is for a preview that lacks what the checks need. A first install has no controller to harm, and gets no warning.
func (d *Deployment) warnOfUnknowns() {
	if d.id.Known() || d.mayTakeOver() {
		d.run.WarnUnchecked(d.ctx.Context(), d.Log, errors.New("the kubeconfig, or a setting of the controller, is not known until `up`"))
	}
}

// admitUnhooked judges the Deployment as the provider has returned it, if it was written with no
// call of the hook. A preview then still refuses in time.
func (d *Deployment) admitUnhooked(spec, metadata prop.Value[map[string]any]) error {
	if d.run.Err() != nil || !spec.Known() || d.run.Snapshot == nil || d.run.Snapshot.Running == nil {
		return nil
	}
	// A generation above the snapshot's means that the Deployment has been written, or tried in a dry run.
	generation, _ := metadata.V["generation"].(float64)
	running := d.run.Snapshot.Running
	if metadata.V["uid"] != string(running.UID) || int64(generation) <= running.Generation {
		return nil
	}
	d.Log.Warn("a transform has dropped the Deployment's options, so it is judged only after it is written; " +
		"have the transform return the options that it is given")
	written := manifest.Object{"apiVersion": "apps/v1", "kind": manifest.KindDeployment, "metadata": metadata.V, "spec": spec.V}
	return d.admit(d.ctx.Context(), manifest.PhaseDeployment, written, written)
}

// drain comes before the write of a Deployment that may have pods of the chart's own template, which stop with no warning.
func (d *Deployment) drain(next manifest.Object) error {
	if !d.placement.Imports || d.ctx.DryRun() || d.client == nil {
		return nil
	}
	// The component waits for the Deployment, so its context is live, and ends at an interrupt.
	ctx, timeout := d.ctx.Context(), time.Duration(d.Settings.ReadyTimeoutSeconds)*time.Second
	err := rollout.DrainTo(ctx, d.client, d.subject().Manifest(), prop.Reveal(map[string]any(next)).(map[string]any), timeout)
	return d.client.Explain(ctx, err)
}
