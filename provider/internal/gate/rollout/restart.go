package rollout

import (
	"context"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/gate/awscheck"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// AnnotationRestart is the one that `kubectl rollout restart` sets. It is no change of the program.
const AnnotationRestart = "kubectl.kubernetes.io/restartedAt"

// Restart rolls the pods. why completes "the pods, which ...".
func Restart(ctx context.Context, c *kube.Client, in manifest.Names, why string) error {
	c.Log.Info("restarting the pods, which " + why)
	now := time.Now().UTC().Format(time.RFC3339Nano)
	return kube.Edit(ctx, c, in.DeploymentRef(), func(d *appsv1.Deployment) error {
		metav1.SetMetaDataAnnotation(&d.Spec.Template.ObjectMeta, AnnotationRestart, now)
		return nil
	})
}

// Outdated says why new pods would do better than the present ones, or returns "". Pods take up
// three things only as they start: their service account's token, the Gateway API, and their role.
func (s State) Outdated(ctx context.Context, c *kube.Client) (why string, err error) {
	live, err := kube.GetAll[kube.Meta](ctx, c, []manifest.Ref{
		manifest.CoreRef(manifest.KindServiceAccount, s.Deployment.Namespace, s.Deployment.Spec.Template.Spec.ServiceAccountName),
		manifest.CRDRef("gateways." + lbc.GatewayGroup), manifest.CRDRef("tcproutes." + lbc.GatewayGroup),
	})
	for ref, o := range live {
		if slices.ContainsFunc(s.Fresh, func(pod *corev1.Pod) bool { return pod.CreationTimestamp.Before(&o.CreationTimestamp) }) {
			return "started before " + ref.String() + " was made", err
		}
	}
	if err != nil || !slices.ContainsFunc(s.Fresh, s.lacksRole) {
		return "", err
	}
	trial, err := install.TryPod(ctx, c, s.Deployment)
	if trial != nil && !s.lacksRole(trial) {
		why = "started before EKS could give them their role"
	}
	return why, err
}

// DissociationLag is how long EKS may go on using an association that has been deleted.
const DissociationLag = 90 * time.Second

// AwaitNoAssociation waits until new pods of the Deployment no longer get Pod Identity.
func AwaitNoAssociation(ctx context.Context, c *kube.Client, deployment *appsv1.Deployment, patience time.Duration) error {
	return c.Wait(ctx, patience, func() (string, error) {
		trial, err := install.TryPod(ctx, c, deployment)
		if trial == nil || !awscheck.EnvOf(trial).HasPodIdentity() {
			return "", err
		}
		return "EKS to forget the Pod Identity association", nil
	})
}

// lacksRole reports whether EKS has not given the pod the role that the template was made for, though it could.
func (s State) lacksRole(pod *corev1.Pod) bool {
	if s.WantsPodIdentity() {
		return !awscheck.EnvOf(pod).HasPodIdentity() && !awscheck.OnFargate(pod)
	}
	role := s.Deployment.Spec.Template.Annotations[manifest.AnnotationPodRole]
	return role != "" && awscheck.EnvOf(pod).IRSARole() != role
}

// WantsPodIdentity reports whether the pods' role is to come from an association.
func (s State) WantsPodIdentity() bool {
	return manifest.WantsPodIdentity(s.Deployment.Spec.Template.Annotations)
}

// LacksIdentity reports whether a pod that could have Pod Identity has not been given it.
func (s State) LacksIdentity() bool {
	return s.WantsPodIdentity() && slices.ContainsFunc(s.Fresh, s.lacksRole)
}
