package certs

import (
	"crypto/x509"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/gate/webhook"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// Served returns the certificate that the live Deployment mounts, or nil if there is none or it
// cannot be read. It is a function because most installs have no need to ask.
type Served func() *x509.Certificate

// ServedBy reads the certificate from a cluster. It reports no fault, since the gates do.
func ServedBy(ctx *pulumi.Context, connection *kube.Connection, in manifest.Names, log kube.Logger) Served {
	return func() *x509.Certificate {
		if !connection.Live() {
			return nil
		}
		c, err := kube.Connect(connection.Target, ctx.DryRun(), log)
		if err != nil {
			return nil
		}
		deployment, _ := kube.Get[appsv1.Deployment](ctx.Context(), c, in.DeploymentRef())
		if deployment == nil {
			return nil
		}
		name := manifest.PodSecret(deployment.Spec.Template.Spec)
		if name == "" {
			return nil
		}
		secret, _ := kube.Get[corev1.Secret](ctx.Context(), c, manifest.CoreRef(manifest.KindSecret, in.Namespace, name))
		if secret == nil {
			return nil
		}
		certificate, _ := webhook.Parse(string(secret.Data[corev1.TLSCertKey]))
		return certificate
	}
}
