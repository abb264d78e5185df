package webhook

import (
	"context"
	"errors"
	"fmt"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// ProbeWithCanary proves that the API server can call the pods, before any webhook that fails closed is
// registered. It uses a canary webhook that matches only its own probe. secret holds the pods' certificate.
func ProbeWithCanary(ctx context.Context, c *kube.Client, in manifest.Install, secret string, timeout time.Duration) error {
	if registered, err := kube.GetAll[kube.Meta](ctx, c, in.Webhooks); err != nil || len(registered) > 0 {
		return err
	}
	mounted, err := kube.Get[corev1.Secret](ctx, c, manifest.CoreRef(manifest.KindSecret, in.Namespace, secret))
	if mounted == nil {
		return errors.Join(err, fmt.Errorf("the pods' Secret %s is not in the cluster; run `pulumi up --refresh`", secret))
	}

	ref := CanaryRef(in.Names)
	p := prober{Client: c, hook: "canary.awslbc.invalid", label: ref.Name}
	err = c.Apply(ctx, ref, canary(ref, p, in.Names, mounted.Data["ca.crt"]))
	if err == nil {
		err = p.await(ctx, timeout, 0)
	} else if deniedByPolicy(err) {
		err = errors.Join(err, errDenied)
	}
	if err != nil && !deniedByPolicy(err) {
		err = fmt.Errorf("the API server cannot call the controller's pods, so no webhook was registered: %w", err)
	}
	// Remove the canary also after a failure or an interrupt.
	return errors.Join(err, c.DeleteIf(context.WithoutCancel(ctx), ref, metav1.Preconditions{}))
}

// canary returns a configuration with one webhook, which sends the pods only objects that have the prober's label.
func canary(ref manifest.Ref, p prober, in manifest.Names, ca []byte) admissionv1.ValidatingWebhookConfiguration {
	return admissionv1.ValidatingWebhookConfiguration{
		TypeMeta:   metav1.TypeMeta{APIVersion: ref.APIVersion, Kind: ref.Kind},
		ObjectMeta: metav1.ObjectMeta{Name: ref.Name, Annotations: map[string]string{manifest.AnnotationFieldManager: manifest.FieldManager}},
		Webhooks: []admissionv1.ValidatingWebhook{{
			Name: p.hook,
			ClientConfig: admissionv1.WebhookClientConfig{CABundle: ca, Service: &admissionv1.ServiceReference{
				Namespace: in.Namespace, Name: in.Service, Path: new("/validate-elbv2-k8s-aws-v1beta1-" + probedResource),
			}},
			Rules: []admissionv1.RuleWithOperations{{
				Operations: []admissionv1.OperationType{admissionv1.Create},
				Rule:       admissionv1.Rule{APIGroups: []string{"elbv2.k8s.aws"}, APIVersions: []string{"v1beta1"}, Resources: []string{probedResource}},
			}},
			ObjectSelector:          &metav1.LabelSelector{MatchLabels: map[string]string{p.label: "true"}},
			AdmissionReviewVersions: []string{"v1", "v1beta1"},
			SideEffects:             new(admissionv1.SideEffectClassNone),
			TimeoutSeconds:          new(int32(5)),
		}},
	}
}

// CanaryRef identifies the webhook that the rollout gate tries the pods with, which only a killed
// run leaves in the cluster.
func CanaryRef(in manifest.Names) manifest.Ref {
	return manifest.Ref{
		APIVersion: "admissionregistration.k8s.io/v1", Kind: manifest.KindValidatingWebhook,
		Name: "awslbc-canary-" + manifest.Digest(in.Namespace, in.Service),
	}
}
