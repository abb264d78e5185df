package gate

import (
	"context"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"time"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

const longestSkew = 6 * time.Minute

// awaitClock waits until the cluster's time has reached the certificate's start, which the tls
// provider takes from this machine's clock and does not backdate.
func (c *cluster) awaitClock(ctx context.Context, notBefore time.Time) error {
	return c.poll(ctx, longestSkew, func() (string, error) {
		now, err := c.clock(ctx)
		switch ahead := notBefore.Sub(now); {
		case err != nil || ahead <= 0:
			return "", err
		case ahead > longestSkew:
			return "", fmt.Errorf("the certificate starts %s after the cluster's present time; "+
				"set this machine's clock, and change certificates.caGeneration to get a new one", ahead)
		}
		return "the cluster's clock to reach the start of the certificate", nil
	})
}

// awaitIssued returns the CA and the certificate, once cert-manager has issued them.
func (c *cluster) awaitIssued(ctx context.Context, in manifest.Install, timeout time.Duration) (ca, cert string, err error) {
	ref := certificateRef(in.Namespace, in.Certificate)
	err = c.poll(ctx, timeout, func() (string, error) {
		certificate, err := c.get(ctx, ref)
		ready := condition(certificate, "Ready")
		if ready.Text("status") != "True" || ready.Number("observedGeneration") < certificate.Number("metadata", "generation") {
			return fmt.Sprintf("cert-manager to issue %s from %s. %s", ref, in.Issuer, ready.Text("message")), err
		}
		secret, err := c.get(ctx, coreRef(manifest.KindSecret, in.Namespace, in.Secret))
		if secret == nil {
			return "cert-manager to write Secret " + in.Secret, err
		}
		ca, cert = string(decode(secret.Text("data", "ca.crt"))), string(decode(secret.Text("data", "tls.crt")))
		if ca == "" {
			return "", fmt.Errorf("certificates.certManager.issuerRef: %s gives no ca.crt, so the API server has "+
				"nothing to trust; use a CA issuer, or leave issuerRef out", in.Issuer)
		}
		return "", nil
	})
	return ca, cert, err
}

// validity returns the dates of the first certificate in the PEM, or zero times.
func validity(text string) (notBefore, notAfter time.Time) {
	if block, _ := pem.Decode([]byte(text)); block != nil {
		if cert, err := x509.ParseCertificate(block.Bytes); err == nil {
			return cert.NotBefore, cert.NotAfter
		}
	}
	return notBefore, notAfter
}
