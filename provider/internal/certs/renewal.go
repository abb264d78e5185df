package certs

import (
	"context"
	"crypto/x509"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/ownership"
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

// ServedBy returns a Served that reads the Secret that running mounts. running is nil if there is no Deployment or the
// cluster cannot be read. A failed read leaves the certificate as it is, and the gates report the failure.
func ServedBy(ctx context.Context, c *kube.Client, running *appsv1.Deployment) Served {
	return func() *x509.Certificate {
		if running == nil {
			return nil
		}
		secret, _ := kube.Get[corev1.Secret](ctx, c, ownership.MountedSecret(running))
		if chain := servedChain(secret); len(chain) > 0 {
			return chain[0]
		}
		return nil
	}
}
