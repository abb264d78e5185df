// Package transfer carries out the plans that move an install between owners: the commit of an
// adoption, its undoing, and a hand-over. Each can be run again after any failure.
package transfer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/values"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/gate/fields"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/gate/rollout"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/gate/teardown"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/gate/webhook"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// undoing is an Undo under way.
type undoing struct {
	*kube.Client
	in        manifest.Install
	originals install.Originals
	timeout   time.Duration
}

// Undo restores the objects that an adoption has edited, in the order of an update: trust widens, pods
// roll, trust narrows. The class and its params go last, so that the controllers see no combination
// of settings that they did not see on the way in.
func Undo(ctx context.Context, c *kube.Client, in manifest.Install, undo install.Undo, timeout time.Duration) (err error) {
	u := undoing{Client: c, in: in, timeout: timeout}
	if u.originals, err = install.SavedOriginals(ctx, c, undo.Record); err != nil {
		return err
	}
	if err := teardown.Remove(ctx, c, undo.First, teardown.Patience{}); err != nil {
		return err
	}

	last := []string{
		manifest.KindMutatingWebhook, manifest.KindValidatingWebhook, manifest.KindIngressClass, manifest.KindIngressClassParams,
	}
	neededByPods := func(ref manifest.Ref) bool { return ref != in.DeploymentRef() && !slices.Contains(last, ref.Kind) }
	if err := u.restoreAll(ctx, neededByPods); err != nil {
		return err
	}
	if err := u.rollBack(ctx, undo.Dissociated); err != nil {
		return err
	}
	for _, kind := range last {
		if err := u.restoreAll(ctx, func(ref manifest.Ref) bool { return ref.Kind == kind }); err != nil {
			return err
		}
	}
	// The rollout may have touched these again.
	if err := u.restoreAll(ctx, func(manifest.Ref) bool { return true }); err != nil || !undo.CRDs {
		return err
	}
	return disownCRDs(ctx, c)
}

func (u undoing) restoreAll(ctx context.Context, selected func(manifest.Ref) bool) error {
	for ref := range u.originals {
		if !selected(ref) {
			continue
		}
		if err := u.restore(ctx, ref); err != nil {
			return fmt.Errorf("restoring %s: %w", ref, err)
		}
	}
	return nil
}

// restore gives an object its original content, and then its original managers.
func (u undoing) restore(ctx context.Context, ref manifest.Ref) error {
	original, edited := u.originals[ref], false
	err := kube.Replace(ctx, u.Client, ref, func(live manifest.Object) (manifest.Object, error) {
		if edited = install.Edited(live, original); !edited {
			return nil, nil
		}
		return restored(live, original)
	})
	if err != nil || !edited {
		return err
	}
	managers, err := original.Managers()
	if err != nil {
		return err
	}
	return fields.Edit(ctx, u.Client, ref, func(_ *kube.Meta, now []manifest.Manager) []manifest.Manager {
		return restoredManagers(now, managers)
	})
}

// restored returns the original, with all that others have set since: an autoscaler, cert-manager, or the old owner.
func restored(live, original manifest.Object) (manifest.Object, error) {
	o := manifest.Object(values.Copy(original))
	managers, err := live.Managers()
	for _, m := range slices.DeleteFunc(managers, fields.Ours) {
		o.Overlay(live, m.Fields, true)
	}
	for _, field := range []string{"resourceVersion", "generation", "managedFields", "finalizers", "deletionTimestamp", "deletionGracePeriodSeconds"} {
		o.Map("metadata")[field] = live.At("metadata", field)
	}
	return o, err
}

func restoredManagers(now, original []manifest.Manager) []manifest.Manager {
	managers := slices.Clone(original)
	for _, m := range slices.DeleteFunc(now, fields.Ours) {
		i := slices.IndexFunc(managers, func(was manifest.Manager) bool {
			return was.Manager == m.Manager && was.Operation == m.Operation && was.Subresource == m.Subresource
		})
		if i < 0 {
			managers = append(managers, m)
		} else {
			managers[i].Fields = managers[i].Fields.Union(m.Fields)
		}
	}
	return managers
}

// rollBack brings the old pods back. dissociated says that they must also lose Pod Identity.
func (u undoing) rollBack(ctx context.Context, dissociated bool) error {
	ref := u.in.DeploymentRef()
	live, err := kube.Get[manifest.Object](ctx, u.Client, ref)
	if live == nil || u.originals[ref] == nil || live.At("metadata", "deletionTimestamp") != nil {
		return err
	}
	var original appsv1.Deployment
	if err := prop.ToJSON(map[string]any(u.originals[ref]), &original); err != nil {
		return err
	}
	if dissociated {
		if err := rollout.AwaitNoAssociation(ctx, u.Client, &original, min(u.timeout, rollout.DissociationLag)); err != nil {
			return fmt.Errorf("%w. The old pods would get its role and not their own, so delete any association that the "+
				"service account still has, and run the command again", err)
		}
	}

	if err := u.widenTrust(ctx); err != nil {
		return err
	}
	if err := u.restore(ctx, ref); err != nil {
		return err
	}
	state, err := u.awaitOldPods(ctx)
	if err != nil || !dissociated || !slices.ContainsFunc(state.Fresh, manifest.HasPodIdentity) {
		return err
	}
	// These pods came back while the association was still there. Their restart stays in the template, as one by kubectl would.
	if err := rollout.DrainAndRestart(ctx, u.Client, u.in, u.timeout); err != nil {
		return err
	}
	if live, err = kube.Get[manifest.Object](ctx, u.Client, ref); live == nil {
		return err
	}
	u.originals[ref].Set(live.At("spec", "template"), "spec", "template")
	return u.restore(ctx, ref)
}

// awaitOldPods returns when none of the adoption's pods serves. The old install need not have been
// whole, and its faults are no reason to keep it from its owner.
func (u undoing) awaitOldPods(ctx context.Context) (rollout.State, error) {
	if d, err := kube.Get[appsv1.Deployment](ctx, u.Client, u.in.DeploymentRef()); d == nil || *d.Spec.Replicas == 0 {
		return rollout.State{}, err
	}
	state, err := rollout.Observe(ctx, u.Client, u.in.Names)
	if err != nil || !rollout.Underway(state.Deployment) && len(state.Old) == 0 {
		return state, err
	}
	state, err = rollout.Await(ctx, u.Client, u.in, u.timeout)
	serves := func(pod *corev1.Pod) bool { return pod.DeletionTimestamp == nil && rollout.Ready(pod) }
	if err == nil || ctx.Err() != nil || kube.IsUnreachable(err) || state.Deployment == nil || slices.ContainsFunc(state.Old, serves) {
		return state, err
	}
	u.Log.Warn("the old owner's pods are back, and not all are ready: " + err.Error())
	return state, nil
}

// widenTrust has the live webhooks trust the old certificate too, and removes those that the old pods may not serve.
func (u undoing) widenTrust(ctx context.Context) error {
	var failures []error
	for ref := range u.originals {
		if ref.Phase() != manifest.PhaseWebhooks {
			continue
		}
		live, err := kube.Get[manifest.Object](ctx, u.Client, ref)
		if live == nil || !install.Edited(*live, u.originals[ref]) {
			failures = append(failures, err)
			continue
		}
		var old webhook.Config
		o, err := restored(*live, u.originals[ref])
		if err := errors.Join(err, prop.ToJSON(map[string]any(o), &old)); err != nil {
			return err
		}
		failures = append(failures, kube.Edit(ctx, u.Client, ref, func(config *webhook.Config) error {
			webhook.WidenTo(config, &old, u.in.Service)
			return nil
		}))
	}
	return errors.Join(failures...)
}
