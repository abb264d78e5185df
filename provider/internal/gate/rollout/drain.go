package rollout

import (
	"context"
	"encoding/json"
	"reflect"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/gate/fields"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// Adopted pods have no preStop sleep, so one stops listening at the instant it is deleted, while the
// API server may still pick it. For that one rollout the Deployment is paused while the provider
// writes it, and then stops no pod until some time after a new one is ready. In that time the Service
// is narrowed to the new pods.

const (
	annotationDrain = "awslbc/drain"
	// annotationStrategy keeps the program's strategy meanwhile.
	annotationStrategy = "awslbc/strategy"
	// drainSeconds leaves room for two polls: one narrows the Service, and the next reconnects.
	drainSeconds = 10
)

var surgeFirst = appsv1.DeploymentStrategy{
	Type:          appsv1.RollingUpdateDeploymentStrategyType,
	RollingUpdate: &appsv1.RollingUpdateDeployment{MaxUnavailable: new(intstr.FromInt32(0)), MaxSurge: new(intstr.FromString("25%"))},
}

// BeginDrain holds back the next rollout, if the running pods would stop with no warning.
func BeginDrain(ctx context.Context, c *kube.Client, in manifest.Names) error {
	return kube.Edit(ctx, c, in.DeploymentRef(), func(d *appsv1.Deployment) error {
		if manifest.Ours(d) || install.StopsGently(d) {
			return nil
		}
		metav1.SetMetaDataAnnotation(&d.ObjectMeta, annotationDrain, "true")
		if d.Spec.Paused = true; d.Spec.MinReadySeconds == 0 {
			d.Spec.MinReadySeconds = drainSeconds
		}
		return nil
	})
}

func resume(d *appsv1.Deployment) error {
	d.Spec.Paused = false
	// On the host's network there may be no node for an extra pod.
	if d.Spec.Template.Spec.HostNetwork || reflect.DeepEqual(d.Spec.Strategy, surgeFirst) {
		return nil
	}
	own, err := json.Marshal(d.Spec.Strategy)
	d.Annotations[annotationStrategy], d.Spec.Strategy = string(own), surgeFirst
	return err
}

func restore(d *appsv1.Deployment) (err error) {
	if d.Annotations[annotationDrain] == "" {
		return nil
	}
	if own := d.Annotations[annotationStrategy]; own != "" && reflect.DeepEqual(d.Spec.Strategy, surgeFirst) {
		d.Spec.Strategy = appsv1.DeploymentStrategy{}
		err = json.Unmarshal([]byte(own), &d.Spec.Strategy)
	}
	if d.Spec.Paused = false; d.Spec.MinReadySeconds == drainSeconds {
		d.Spec.MinReadySeconds = 0
	}
	delete(d.Annotations, annotationDrain)
	delete(d.Annotations, annotationStrategy)
	return err
}

// CancelDrain undoes BeginDrain.
func CancelDrain(ctx context.Context, c *kube.Client, in manifest.Names) error {
	return kube.Edit(ctx, c, in.DeploymentRef(), restore)
}

func (s State) draining() bool {
	return s.Deployment != nil && s.Deployment.Annotations[annotationDrain] != ""
}

// drain sends requests to the new pods alone, while one of them is ready.
func (w *watch) drain(ctx context.Context) error {
	if w.state.Deployment.Spec.Paused {
		return kube.Edit(ctx, w.Client, w.in.DeploymentRef(), resume)
	}
	hash := ""
	if i := slices.IndexFunc(w.state.Fresh, ready); i >= 0 {
		hash = w.state.Fresh[i].Labels[appsv1.DefaultDeploymentUniqueLabelKey]
	}
	return w.selectTemplate(ctx, hash)
}

// endDrain restores the Service, also after a failure, and the Deployment once its old pods are gone.
func (w *watch) endDrain(ctx context.Context, finished bool) error {
	ctx = context.WithoutCancel(ctx)
	if err := w.selectTemplate(ctx, ""); err != nil || !finished {
		return err
	}
	if err := CancelDrain(ctx, w.Client, w.in.Names); err != nil {
		return err
	}
	// Or the strategy would stay when the program drops it.
	return fields.TakeOf(ctx, w.Client, w.in.DeploymentRef(), kube.EditManager)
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
