package certs

import (
	"crypto/x509"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/cert"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// By default a certificate is renewed in the last third of its life. The tls provider counts that window in whole
// hours, so a certificate that lasts two hours would have no window at all. For such short lives the component
// decides when to renew, and makes the provider issue a new certificate from the same keys by changing an input.
//
// That input must keep its new value in later runs, and a program cannot read its own state. setSubjectKeyId fits,
// because either value is harmless and the certificate shows which one was used. So the input is set to match the
// certificate that the pods serve, and is flipped once that certificate is due.
//
// The engine's replacementTrigger would not work: it too must keep its value, and the certificate does not show it.

// wholeHoursSuffice is the life, in hours, from which the window is simply rounded down. That shortens it by less
// than a tenth.
const wholeHoursSuffice = 24

// keyID says what to ask of the tls provider for setSubjectKeyId.
type keyID int

const (
	withoutKeyID keyID = iota
	withKeyID
	// keyIDAsItIs ignores changes to the input, so that only the provider's own window renews the certificate.
	keyIDAsItIs
)

func (a Args) keyIDFor(served Served, now time.Time) keyID {
	life := a.ValidityPeriodHours.Or(defaultValidityHours)
	switch {
	case life.Unknown:
		return keyIDAsItIs
	case life.V%3 == 0 || life.V >= wholeHoursSuffice:
		return withoutKeyID
	case a.EarlyRenewalHours.Set:
		// The certificate may have a key ID from an earlier renewal. Setting earlyRenewalHours must not remove it,
		// which would renew the certificate.
		return keyIDAsItIs
	}

	certificate := served()
	if certificate == nil {
		return keyIDAsItIs
	}
	hasKeyID := len(certificate.SubjectKeyId) > 0
	due := certificate.NotAfter.Sub(now) <= time.Duration(life.V)*time.Hour/3
	if hasKeyID != due {
		return withKeyID
	}
	return withoutKeyID
}

// Served returns the certificate that the live Deployment mounts, or nil if there is none or it cannot be read. It is
// a function so that the cluster is read only for the few installs with a short-lived certificate.
type Served func() *x509.Certificate

// ServedBy returns a Served that reads the cluster. It reports no errors: the certificate is then left as it is, and
// the gates report a cluster that cannot be read.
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
		chain, err := cert.ParseCertsPEM(secret.Data[corev1.TLSCertKey])
		if err != nil {
			return nil
		}
		return chain[0]
	}
}
