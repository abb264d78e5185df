package rollout

import (
	"context"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// AnnotationRestart is the one that `kubectl rollout restart` sets. It is no change of the program.
const AnnotationRestart = "kubectl.kubernetes.io/restartedAt"

// Restart rolls the pods.
func Restart(ctx context.Context, c *kube.Client, in manifest.Names, why string) error {
	c.Log.Info("restarting the pods, " + why)
	now := time.Now().UTC().Format(time.RFC3339Nano)
	return kube.Edit(ctx, c, in.DeploymentRef(), func(d *appsv1.Deployment) error {
		metav1.SetMetaDataAnnotation(&d.Spec.Template.ObjectMeta, AnnotationRestart, now)
		return nil
	})
}

// Outdated names an object that the pods take up only as they start, and that was made after one of
// them, or returns "". Their service account is one: its tokens die with it.
func (s State) Outdated(ctx context.Context, c *kube.Client, needs ...manifest.Ref) (string, error) {
	account := manifest.CoreRef(manifest.KindServiceAccount, s.Deployment.Namespace, s.Deployment.Spec.Template.Spec.ServiceAccountName)
	live, err := kube.GetAll[kube.Meta](ctx, c, append(needs, account))
	for ref, o := range live {
		if slices.ContainsFunc(s.Fresh, func(pod *corev1.Pod) bool { return pod.CreationTimestamp.Before(&o.CreationTimestamp) }) {
			return ref.String(), err
		}
	}
	return "", err
}
