package webhook

import (
	"cmp"
	"context"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// maxClockSkew is how far this machine's clock may be ahead of the cluster's.
const maxClockSkew = 6 * time.Minute

// AwaitClock waits until the cluster's time has reached the certificate's start, which the tls
// provider takes from this machine's clock and does not backdate.
func AwaitClock(ctx context.Context, c *kube.Client, notBefore time.Time) error {
	return c.Wait(ctx, maxClockSkew, func() (string, error) {
		now, err := c.Clock(ctx)
		switch ahead := notBefore.Sub(now); {
		case err != nil || ahead <= 0:
			return "", err
		case ahead > maxClockSkew:
			return "", fmt.Errorf("the certificate starts %s after the cluster's present time; "+
				"set this machine's clock, and change certificates.caGeneration to get a new one", ahead)
		}
		return "the cluster's clock to reach the start of the certificate", nil
	})
}

// certManagerCertificate is the part of cert-manager's Certificate that says whether it is ready, and for how long.
type certManagerCertificate struct {
	Metadata metav1.ObjectMeta
	Status   struct {
		Conditions            []metav1.Condition
		RenewalTime, NotAfter metav1.Time
	}
}

// renewalTimeout is how long cert-manager may take to renew a certificate.
const renewalTimeout = time.Hour

// RenewalWarning returns a warning if cert-manager is late in renewing the certificate, and otherwise "".
func RenewalWarning(ctx context.Context, c *kube.Client, in manifest.Names) (string, error) {
	if in.Certificate == "" {
		return "", nil
	}
	certificate, err := kube.Get[certManagerCertificate](ctx, c, in.CertificateRef())
	if certificate == nil || certificate.Status.RenewalTime.IsZero() || time.Since(certificate.Status.RenewalTime.Time) < renewalTimeout {
		return "", err
	}
	return fmt.Sprintf("cert-manager has not renewed %s, which expires at %s; check that it runs and that %s is ready",
		in.CertificateRef(), certificate.Status.NotAfter.UTC().Format(time.RFC3339), in.Issuer), nil
}

// AwaitIssued returns the CA and the certificate, once cert-manager has issued them.
func AwaitIssued(ctx context.Context, c *kube.Client, in manifest.Names, timeout time.Duration) (ca, cert string, err error) {
	err = c.Wait(ctx, timeout, func() (string, error) {
		pending := fmt.Sprintf("cert-manager to issue %s from %s. ", in.CertificateRef(), in.Issuer)
		certificate, err := kube.Get[certManagerCertificate](ctx, c, in.CertificateRef())
		if certificate == nil {
			return pending, err
		}
		ready := cmp.Or(meta.FindStatusCondition(certificate.Status.Conditions, "Ready"), &metav1.Condition{})
		if ready.Status != metav1.ConditionTrue || ready.ObservedGeneration < certificate.Metadata.Generation {
			return pending + ready.Message, nil
		}
		secret, err := kube.Get[corev1.Secret](ctx, c, in.SecretRef())
		if secret == nil {
			return "cert-manager to write Secret " + in.Secret, err
		}
		if ca, cert = string(secret.Data["ca.crt"]), string(secret.Data["tls.crt"]); ca == "" {
			return "", fmt.Errorf("certificates.certManager.issuerRef: %s gives no ca.crt, so the API server has "+
				"nothing to trust; use a CA issuer, or leave issuerRef out", in.Issuer)
		}
		return "", nil
	})
	return ca, cert, err
}

// Parse returns the first certificate in the PEM.
func Parse(text string) (*x509.Certificate, error) {
	block, _ := pem.Decode([]byte(text))
	if block == nil {
		return nil, errors.New("the webhook's certificate is not PEM")
	}
	return x509.ParseCertificate(block.Bytes)
}
