package rollout

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// TryPod returns a pod of the Deployment as it would be created now, or nil if the dry run is refused.
// Only a new pod shows what EKS has seen of an association or an annotation, and a dry run disturbs nothing.
func TryPod(ctx context.Context, c *kube.Client, deployment *appsv1.Deployment) (admitted *corev1.Pod, err error) {
	trial := corev1.Pod{ObjectMeta: *deployment.Spec.Template.ObjectMeta.DeepCopy(), Spec: deployment.Spec.Template.Spec}
	trial.APIVersion, trial.Kind, trial.GenerateName = "v1", "Pod", deployment.Name+"-"
	_, err = c.DryRun(ctx, manifest.CoreRef("Pod", deployment.Namespace, ""), trial, &admitted)
	// A full quota, or a rule that only controllers make pods, is no fault of the install.
	if apierrors.IsForbidden(err) || apierrors.IsInvalid(err) {
		return nil, nil
	}
	return admitted, err
}
