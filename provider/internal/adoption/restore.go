package adoption

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/values"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/health/rollout"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/health/webhook"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/ownership/fields"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// A restorer gives objects the content and the field managers that they had before an adoption.
type restorer struct {
	*kube.Client
	in        manifest.Install
	originals Originals
	timeout   time.Duration
}

// restoreInOrder follows the order of an update: trust widens, pods roll, trust narrows. The class and its params
// go last, so that the controller sees no combination of settings that it did not see on the way in.
func (r restorer) restoreInOrder(ctx context.Context, dissociated bool) error {
	last := []string{
		manifest.KindMutatingWebhook, manifest.KindValidatingWebhook, manifest.KindIngressClass, manifest.KindIngressClassParams,
	}
	neededByPods := func(ref manifest.Ref) bool { return ref != r.in.DeploymentRef() && !slices.Contains(last, ref.Kind) }
	if err := r.restoreAll(ctx, neededByPods); err != nil {
		return err
	}
	if err := r.rollBack(ctx, dissociated); err != nil {
		return err
	}
	for _, kind := range last {
		if err := r.restoreAll(ctx, func(ref manifest.Ref) bool { return ref.Kind == kind }); err != nil {
			return err
		}
	}
	// The rollout may have touched these again.
	return r.restoreAll(ctx, func(manifest.Ref) bool { return true })
}

func (r restorer) restoreAll(ctx context.Context, selected func(manifest.Ref) bool) error {
	for ref := range r.originals {
		if !selected(ref) {
			continue
		}
		if err := r.restore(ctx, ref); err != nil {
			return fmt.Errorf("restoring %s: %w", ref, err)
		}
	}
	return nil
}

// restore gives an object its original content, and then its original managers.
func (r restorer) restore(ctx context.Context, ref manifest.Ref) error {
	original, edited := r.originals[ref], false
	err := kube.Replace(ctx, r.Client, ref, func(live manifest.Object) (manifest.Object, error) {
		if edited = wasEdited(live, original); !edited {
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
	return fields.Edit(ctx, r.Client, ref, func(_ *kube.Meta, now []manifest.Manager) []manifest.Manager {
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
func (r restorer) rollBack(ctx context.Context, dissociated bool) error {
	ref := r.in.DeploymentRef()
	live, err := kube.Get[manifest.Object](ctx, r.Client, ref)
	if live == nil || r.originals[ref] == nil || live.At("metadata", "deletionTimestamp") != nil {
		return err
	}
	var original appsv1.Deployment
	if err := prop.ToJSON(map[string]any(r.originals[ref]), &original); err != nil {
		return err
	}
	if dissociated {
		if err := rollout.AwaitNoAssociation(ctx, r.Client, &original, min(r.timeout, rollout.DissociationDelay)); err != nil {
			return fmt.Errorf("%w. The old pods would get its role and not their own, so delete any association that the "+
				"service account still has, and run the command again", err)
		}
	}

	if err := r.widenTrust(ctx); err != nil {
		return err
	}
	if err := r.restore(ctx, ref); err != nil {
		return err
	}
	state, err := r.awaitOldPods(ctx)
	if err != nil || !dissociated || !slices.ContainsFunc(state.Fresh, manifest.HasPodIdentity) {
		return err
	}
	// These pods came back while the association was still there. Their restart stays in the template, as one by kubectl would.
	if err := rollout.DrainAndRestart(ctx, r.Client, r.in, r.timeout); err != nil {
		return err
	}
	if live, err = kube.Get[manifest.Object](ctx, r.Client, ref); live == nil {
		return err
	}
	r.originals[ref].Set(live.At("spec", "template"), "spec", "template")
	return r.restore(ctx, ref)
}

// awaitOldPods returns when none of the adoption's pods serves. The old install need not have been
// whole, and its faults are no reason to keep it from its owner.
func (r restorer) awaitOldPods(ctx context.Context) (rollout.State, error) {
	if d, err := kube.Get[appsv1.Deployment](ctx, r.Client, r.in.DeploymentRef()); d == nil || *d.Spec.Replicas == 0 {
		return rollout.State{}, err
	}
	state, err := rollout.Observe(ctx, r.Client, r.in.Names)
	if err != nil || !rollout.Underway(state.Deployment) && len(state.Old) == 0 {
		return state, err
	}
	state, err = rollout.Await(ctx, r.Client, r.in, r.timeout)
	serves := func(pod *corev1.Pod) bool { return pod.DeletionTimestamp == nil && rollout.Ready(pod) }
	if err == nil || ctx.Err() != nil || kube.IsUnreachable(err) || state.Deployment == nil || slices.ContainsFunc(state.Old, serves) {
		return state, err
	}
	r.Log.Warn("the old owner's pods are back, and not all are ready: " + err.Error())
	return state, nil
}

// widenTrust has the live webhooks trust the old certificate too, and removes those that the old pods may not serve.
func (r restorer) widenTrust(ctx context.Context) error {
	var failures []error
	for ref := range r.originals {
		if ref.Phase() != manifest.PhaseWebhooks {
			continue
		}
		live, err := kube.Get[manifest.Object](ctx, r.Client, ref)
		if live == nil || !wasEdited(*live, r.originals[ref]) {
			failures = append(failures, err)
			continue
		}
		var old webhook.Config
		o, err := restored(*live, r.originals[ref])
		if err := errors.Join(err, prop.ToJSON(map[string]any(o), &old)); err != nil {
			return err
		}
		failures = append(failures, kube.Edit(ctx, r.Client, ref, func(config *webhook.Config) error {
			webhook.WidenTo(config, &old, r.in.Service)
			return nil
		}))
	}
	return errors.Join(failures...)
}
