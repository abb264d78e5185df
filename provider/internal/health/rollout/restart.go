package rollout

import (
	"cmp"
	"context"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/crd/gatewayapi"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/health/awscheck"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/ownership"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/parallel"
)

// AnnotationRestart is the annotation that `kubectl rollout restart` sets. It does not count as a change of the program.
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

// RestartReason says why the pods must be restarted, or returns "". Pods pick up three things only when
// they start: their service account's token, the Gateway API's CRDs, and their IAM role.
func (s State) RestartReason(ctx context.Context, c *kube.Client) (why string, err error) {
	tried := parallel.Start(func() (*corev1.Pod, error) {
		if !slices.ContainsFunc(s.Fresh, s.lacksRole) {
			return nil, nil
		}
		return TryPod(ctx, c, s.Deployment)
	})
	account := manifest.CoreRef(manifest.KindServiceAccount, s.Deployment.Namespace, s.Deployment.Spec.Template.Spec.ServiceAccountName)
	crds := []manifest.Ref{manifest.CRDRef("gateways." + lbc.GatewayGroup), manifest.CRDRef("tcproutes." + lbc.GatewayGroup)}
	live, err := kube.GetAll[kube.Meta](ctx, c, append(crds, account))
	if err != nil {
		return "", err
	}
	newerThanPods := func(ref manifest.Ref) bool {
		o := live[ref]
		return o != nil && slices.ContainsFunc(s.Fresh, func(pod *corev1.Pod) bool { return pod.CreationTimestamp.Before(&o.CreationTimestamp) })
	}
	if newerThanPods(account) {
		return "started before " + account.String() + " was made", nil
	}
	// A service mesh installs those CRDs too, so they matter only if the controller has a GatewayClass to serve.
	// A class with the label of another install is that install's to serve.
	if slices.ContainsFunc(crds, newerThanPods) {
		err := kube.EachServed(ctx, c, lbc.GatewayGroup+"/v1", manifest.KindGatewayClass, func(class *gatewayapi.Object) {
			id, ofAnInstall := class.Labels[ownership.LabelID]
			if lbc.IsGatewayController(class.Spec.ControllerName) && (!ofAnInstall || id == s.Deployment.Labels[ownership.LabelID]) {
				why = cmp.Or(why, "started before the cluster had the CRDs that GatewayClass "+class.Name+" needs")
			}
		})
		if err != nil || why != "" {
			return why, err
		}
	}
	trial, err := tried()
	if trial != nil && !s.lacksRole(trial) {
		why = "started before EKS could give them their role"
	}
	return why, err
}

// DissociationDelay is how long EKS may go on using a Pod Identity association that has been deleted.
const DissociationDelay = 90 * time.Second

// AwaitNoAssociation waits until new pods of the Deployment no longer get Pod Identity.
func AwaitNoAssociation(ctx context.Context, c *kube.Client, deployment *appsv1.Deployment, timeout time.Duration) error {
	return c.Wait(ctx, timeout, func() (string, error) {
		trial, err := TryPod(ctx, c, deployment)
		if trial == nil || !awscheck.EnvOf(trial).HasPodIdentity() {
			return "", err
		}
		return "EKS to forget the Pod Identity association", nil
	})
}

// lacksRole reports whether EKS could have given the pod the role that the template was made for, and has not.
// If the inputs name no role, any role counts, since the program may give the service account one by itself.
func (s State) lacksRole(pod *corev1.Pod) bool {
	env, role := awscheck.EnvOf(pod), s.Deployment.Spec.Template.Annotations[manifest.AnnotationPodRole]
	switch {
	case s.WantsPodIdentity():
		return !env.HasPodIdentity() && !awscheck.OnFargate(pod)
	case role == "":
		return !env.HasPodIdentity() && env.IRSARole() == "" && !env.HasKeys()
	}
	return env.IRSARole() != role
}

// WantsPodIdentity reports whether the pods' role is to come from an association.
func (s State) WantsPodIdentity() bool {
	return manifest.WantsPodIdentity(s.Deployment.Spec.Template.Annotations)
}

// LacksIdentity reports whether a pod that could have Pod Identity has not been given it.
func (s State) LacksIdentity() bool {
	return s.WantsPodIdentity() && slices.ContainsFunc(s.Fresh, s.lacksRole)
}
