package rollout

import (
	"context"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// Adopted pods have no preStop sleep, so one stops listening at the instant it is deleted, while the
// API server may still pick it. For that one rollout the Deployment is made to wait after each new
// pod is ready, and in that pause the Service is narrowed to the new pods.

const (
	annotationDrain = "awslbc/drain"
	// drainSeconds leaves room for two polls: one narrows the Service, and the next reconnects.
	drainSeconds = 10
)

// BeginDrain slows the next rollout, if the running pods would stop with no warning.
func BeginDrain(ctx context.Context, c *kube.Client, in manifest.Names) error {
	return kube.Edit(ctx, c, in.DeploymentRef(), func(d *appsv1.Deployment) error {
		if hooks := manifest.PodContainer(d.Spec.Template.Spec).Lifecycle; manifest.Ours(d) || hooks != nil && hooks.PreStop != nil {
			return nil
		}
		metav1.SetMetaDataAnnotation(&d.ObjectMeta, annotationDrain, "true")
		if d.Spec.MinReadySeconds == 0 {
			d.Spec.MinReadySeconds = drainSeconds
		}
		return nil
	})
}

func (s State) draining() bool {
	return s.Deployment != nil && s.Deployment.Annotations[annotationDrain] != ""
}

// drain sends requests to the new pods alone, while one of them is ready.
func (w *watch) drain(ctx context.Context) error {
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
	return kube.Edit(ctx, w.Client, w.in.DeploymentRef(), func(d *appsv1.Deployment) error {
		delete(d.Annotations, annotationDrain)
		if d.Spec.MinReadySeconds == drainSeconds {
			d.Spec.MinReadySeconds = 0
		}
		return nil
	})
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
