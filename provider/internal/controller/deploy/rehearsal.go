package deploy

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/controller/gate"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// The engine stores a component's inputs before it runs any child, so a change that the preflight gate refuses would
// stay in the state. A hook on the component therefore runs the gate's checks first, and fails the component's own step.
// The hook is not given the gate's state, so the component keeps the part that the checks need as a hidden output.

// approvedOutput names that output. The CLI does not show a key that starts with two underscores.
const approvedOutput = "__approved"

// rehearsal returns the option that adds the hook to the component.
func (d *Deployment) rehearsal() (pulumi.ResourceOption, error) {
	hook, err := d.ctx.RegisterResourceHook("awslbc-preflight-"+manifest.Digest(d.URN), func(step *pulumi.ResourceHookArgs) error {
		var last *gate.Approved
		unreadable := prop.ToJSON(prop.FromMap(step.OldOutputs)[approvedOutput], &last)
		// After a failed `up`, or one of an earlier release, the component has inputs but not this output.
		if d.run.Snapshot == nil || unreadable != nil || last == nil && step.OldInputs != nil {
			return nil
		}
		err := d.run.Rehearse(d.ctx.Context(), d.shared(d.Settings), d.preflightArgs().V, last, d.Log)
		return d.failStep(d.ctx.Context(), step, err)
	}, nil)
	hooks := []*pulumi.ResourceHook{hook}
	return pulumi.ResourceHooks(&pulumi.ResourceHookBinding{BeforeCreate: hooks, BeforeUpdate: hooks}), err
}

// HiddenOutputs returns the outputs that the component stores for its next run.
func (d *Deployment) HiddenOutputs() pulumi.Map {
	args := d.preflightArgs()
	approved := prop.Derive(func() any {
		last := gate.Approved{ID: d.id.V, Digest: manifest.Digest(args.V), Args: args.V}
		last.Args.CRDs, last.Args.Owned = nil, gate.Owned{}
		last.Settings = gate.Settings{Allow: d.Settings.Allow, Identity: d.Settings.Identity}
		return prop.FromJSON(last)
	}, args, d.id)
	// Any of the arguments may be secret.
	return pulumi.Map{approvedOutput: pulumi.ToSecret(prop.Input(approved.Tree()))}
}
