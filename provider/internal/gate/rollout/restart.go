package rollout

import (
	"context"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/gate/awscheck"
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
// three things only as they start: their service account's token, the Gateway API, and Pod Identity.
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
	if err != nil || !s.LacksIdentity() {
		return "", err
	}
	// Only a new pod shows whether EKS has seen the association, and a dry run of one disturbs nothing.
	trial := corev1.Pod{ObjectMeta: *s.Deployment.Spec.Template.ObjectMeta.DeepCopy(), Spec: s.Deployment.Spec.Template.Spec}
	trial.APIVersion, trial.Kind, trial.GenerateName = "v1", "Pod", s.Deployment.Name+"-"
	var admitted corev1.Pod
	if _, err = c.DryRun(ctx, manifest.CoreRef("Pod", s.Deployment.Namespace, ""), trial, &admitted); awscheck.HasPodIdentity(&admitted) {
		why = "started before their Pod Identity association took effect"
	}
	return why, err
}

// WantsPodIdentity reports whether the pods' role is to come from an association.
func (s State) WantsPodIdentity() bool {
	annotations := s.Deployment.Spec.Template.Annotations
	return annotations[manifest.AnnotationPodRole] != "" && annotations[manifest.AnnotationPodRoleSource] == ""
}

// LacksIdentity reports whether a pod that could have Pod Identity has not been given it.
func (s State) LacksIdentity() bool {
	return s.WantsPodIdentity() && slices.ContainsFunc(s.Fresh, func(pod *corev1.Pod) bool {
		return !awscheck.HasPodIdentity(pod) && !awscheck.OnFargate(pod)
	})
}
