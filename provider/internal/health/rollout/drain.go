package rollout

import (
	"context"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/values"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// The chart's own pods have no preStop sleep, so one stops listening at the instant it is deleted, while
// the API server may still pick it. A rollout that replaces such pods stops none until some time after
// a new one is ready. In that time the Service is narrowed to the new pods. The Deployment is never
// paused, so a run that is killed leaves a rollout that finishes by itself.

// drainSeconds leaves room for two polls: one narrows the Service, and the next reconnects.
const drainSeconds = 10

// slowDown makes a Deployment's next rollout one that can be drained.
func slowDown(spec *appsv1.DeploymentSpec) {
	spec.MinReadySeconds = max(spec.MinReadySeconds, drainSeconds)
	// On the host's network there may be no node for an extra pod.
	if !spec.Template.Spec.HostNetwork {
		spec.Strategy = appsv1.DeploymentStrategy{
			Type:          appsv1.RollingUpdateDeploymentStrategyType,
			RollingUpdate: &appsv1.RollingUpdateDeployment{MaxUnavailable: new(intstr.FromInt32(0)), MaxSurge: new(intstr.FromString("25%"))},
		}
	}
}

// DrainTo rolls the pods to the next Deployment's template, if any of them would stop with no warning.
// The provider's own write of next has the same field manager. So it rolls nothing more, and
// removes the settings that have slowed this rollout.
func DrainTo(ctx context.Context, c *kube.Client, in manifest.Install, next manifest.Object, timeout time.Duration) error {
	live, err := kube.Get[appsv1.Deployment](ctx, c, in.DeploymentRef())
	if live == nil || *live.Spec.Replicas == 0 {
		return err
	}
	state, err := Observe(ctx, c, in.Names)
	abrupt := func(pod *corev1.Pod) bool { return pod.DeletionTimestamp == nil && !manifest.HasPreStop(pod.Spec) }
	if err != nil || !slices.ContainsFunc(slices.Concat(state.Fresh, state.Old), abrupt) {
		return err
	}

	var spec appsv1.DeploymentSpec
	if err := prop.ToJSON(next["spec"], &spec); err != nil {
		return err
	}
	slowDown(&spec)
	slowed := values.Merge(next, map[string]any{"spec": map[string]any{
		"minReadySeconds": spec.MinReadySeconds, "strategy": prop.FromJSON(spec.Strategy), "paused": false,
	}})
	if err := c.Apply(ctx, in.DeploymentRef(), slowed); err != nil {
		return err
	}
	_, err = (&watch{Client: c, in: in, draining: true}).await(ctx, timeout)
	return err
}

// DrainAndRestart is Restart for pods that may have no preStop sleep, and waits for the new ones. The
// caller must undo its edits of the Deployment's strategy and minReadySeconds.
func DrainAndRestart(ctx context.Context, c *kube.Client, in manifest.Install, timeout time.Duration) error {
	now := time.Now().UTC().Format(time.RFC3339Nano)
	err := kube.Edit(ctx, c, in.DeploymentRef(), func(d *appsv1.Deployment) error {
		slowDown(&d.Spec)
		metav1.SetMetaDataAnnotation(&d.Spec.Template.ObjectMeta, AnnotationRestart, now)
		return nil
	})
	if err == nil {
		_, err = (&watch{Client: c, in: in, draining: true}).await(ctx, timeout)
	}
	return err
}

// drain sends requests to the new pods alone, while one of them is ready.
func (w *watch) drain(ctx context.Context) error {
	hash := ""
	if i := slices.IndexFunc(w.state.Fresh, Ready); i >= 0 {
		hash = w.state.Fresh[i].Labels[appsv1.DefaultDeploymentUniqueLabelKey]
	}
	return w.selectTemplate(ctx, hash)
}

// selectTemplate narrows the Service to the pods of one template, or to all if hash is empty.
func (w *watch) selectTemplate(ctx context.Context, hash string) error {
	return kube.Edit(ctx, w.Client, manifest.CoreRef(manifest.KindService, w.in.Namespace, w.in.Service), func(s *corev1.Service) error {
		delete(s.Spec.Selector, appsv1.DefaultDeploymentUniqueLabelKey)
		if hash != "" && s.Spec.Selector != nil {
			s.Spec.Selector[appsv1.DefaultDeploymentUniqueLabelKey] = hash
		}
		return nil
	})
}
