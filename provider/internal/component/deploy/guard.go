package deploy

import (
	"context"
	"errors"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/credential"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/gate"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// registerGuard registers the hook that comes before each create and update in a phase. The engine
// calls it under every flag, and with the object as the user's transforms have left it.
func (d *Deployment) registerGuard(phase manifest.Phase) (*pulumi.ResourceHook, error) {
	// The hook may outlive the call that registered it.
	ctx := context.WithoutCancel(d.ctx.Context())
	judge := func(write *pulumi.ResourceHookArgs) error {
		if phase == manifest.PhaseDeployment {
			d.podsJudged.Store(true)
		}
		next := prop.FromMap(write.NewInputs)
		err := d.admit(ctx, phase, next, prop.FromMap(write.OldInputs))
		if err == nil && !d.session.Writes.Begin(resource.URN(write.URN)) {
			err = gate.ErrRefused
		}
		if err == nil && phase == manifest.PhaseDeployment {
			err = d.drain(next)
		}
		if err == nil {
			return nil
		}
		d.session.Fail(ctx, resource.URN(write.URN))
		// A hook's error does not pass the plugin's edge.
		return errors.New(credential.Hide(err.Error()))
	}
	name := fmt.Sprintf("awslbc-guard-%s", manifest.Digest(d.URN, phase))
	return d.ctx.RegisterResourceHook(name, judge, &pulumi.ResourceHookOptions{OnDryRun: true})
}

// registerWriteEnd registers the hook that comes after each create and update. Only the undoing of an
// adoption needs to know that a write has ended, so other runs have none.
func (d *Deployment) registerWriteEnd() ([]*pulumi.ResourceHook, error) {
	if !d.placement.Adopts {
		return nil, nil
	}
	hook, err := d.ctx.RegisterResourceHook("awslbc-written-"+manifest.Digest(d.URN), func(write *pulumi.ResourceHookArgs) error {
		d.session.Writes.End(resource.URN(write.URN))
		return nil
	}, nil)
	return []*pulumi.ResourceHook{hook}, err
}

func (d *Deployment) admit(ctx context.Context, phase manifest.Phase, o, old manifest.Object) error {
	step, err := install.WriteOf(phase, o, old)
	if err != nil {
		return fmt.Errorf("a transform has made %s invalid: %w", step.Ref, err)
	}
	if d.ctx.DryRun() && prop.Has[prop.Unknown](decisive(o)) {
		d.session.Blind()
	}
	if d.BeforeMutating != nil && step.Ref.Kind == manifest.KindMutatingWebhook && !d.ctx.DryRun() {
		if err := d.BeforeMutating(ctx); err != nil {
			return err
		}
	}
	return d.session.Admit(ctx, step)
}

// admitUnhooked judges the Deployment as the provider has returned it, if it was written with no
// call of the hook. A preview then still refuses in time.
func (d *Deployment) admitUnhooked(spec, metadata prop.Value[map[string]any]) error {
	if d.podsJudged.Load() || d.session.Err() != nil || !spec.Known() || d.session.Snapshot == nil || d.session.Snapshot.Running == nil {
		return nil
	}
	// A dry run counts up too, while the state of an object that is not written never runs ahead.
	generation, _ := metadata.V["generation"].(float64)
	running := d.session.Snapshot.Running
	if metadata.V["uid"] != string(running.UID) || int64(generation) <= running.Generation {
		return nil
	}
	d.Log.Warn("a transform has dropped the Deployment's options, so it is judged only after it is written; " +
		"have the transform return the options that it is given")
	written := manifest.Object{"apiVersion": "apps/v1", "kind": manifest.KindDeployment, "metadata": metadata.V, "spec": spec.V}
	return d.admit(d.ctx.Context(), manifest.PhaseDeployment, written, written)
}
