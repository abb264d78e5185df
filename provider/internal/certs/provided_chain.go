package certs

import (
	"cmp"
	"crypto/x509"
	"errors"
	"slices"
	"time"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
)

// clockSkew is how far in the future a certificate may start, because its issuer's clock can be ahead of this
// machine's.
const clockSkew = 5 * time.Minute

// verify returns the chain from leaf to one of the authorities. If there is none, it adds a problem and returns nil.
func verify(problems *problem.List, leaf *x509.Certificate, others, authorities []*x509.Certificate, now time.Time) []*x509.Certificate {
	options := x509.VerifyOptions{Roots: x509.NewCertPool(), Intermediates: x509.NewCertPool(), CurrentTime: now}
	for _, c := range authorities {
		options.Roots.AddCert(c)
	}
	for _, c := range slices.Concat(others, authorities) {
		options.Intermediates.AddCert(c)
		if c.NotBefore.After(options.CurrentTime) && c.NotBefore.Sub(now) <= clockSkew {
			options.CurrentTime = c.NotBefore
		}
	}

	chains, err := leaf.Verify(options)
	invalid, isInvalid := errors.AsType[x509.CertificateInvalidError](err)
	unknown, isUnknown := errors.AsType[x509.UnknownAuthorityError](err)
	switch {
	case err == nil:
		// The API server accepts any valid chain, so take the one that expires last. Among those take the longest, so
		// that an intermediate is served even if it was given in caCert.
		return slices.MaxFunc(chains, func(a, b []*x509.Certificate) int { return cmp.Or(notAfter(a).Compare(notAfter(b)), len(a)-len(b)) })
	case isInvalid && invalid.Reason == x509.Expired:
		input := certInput
		if invalid.Cert != leaf && slices.Contains(authorities, invalid.Cert) {
			input = caCertInput
		}
		problems.Add(input, "the certificate %q is valid only from %s to %s; pass a current one, or check this machine's clock",
			invalid.Cert.Subject, invalid.Cert.NotBefore.Format(time.RFC3339), invalid.Cert.NotAfter.Format(time.RFC3339))
	case isUnknown:
		problems.Add(caCertInput, "does not hold the %q that signed %q (%v); add that CA's certificate to caCert, or to "+
			"cert if it is an intermediate", unknown.Cert.Issuer, unknown.Cert.Subject, err)
	default:
		problems.Add(certInput, "does not verify against caCert (%v); have it issued with the extended key usage "+
			"serverAuth, by a CA that may sign it", err)
	}
	return nil
}

func notBefore(chain []*x509.Certificate) time.Time {
	return slices.MaxFunc(chain, func(a, b *x509.Certificate) int { return a.NotBefore.Compare(b.NotBefore) }).NotBefore
}

func notAfter(chain []*x509.Certificate) time.Time {
	return slices.MinFunc(chain, func(a, b *x509.Certificate) int { return a.NotAfter.Compare(b.NotAfter) }).NotAfter
}
