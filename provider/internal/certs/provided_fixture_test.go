package certs

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

const providedName = "aws-load-balancer-webhook-service.kube-system.svc"

var providedNow = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

func providedDay(n int) time.Time { return providedNow.AddDate(0, 0, n) }

// issued is a certificate with its key, made afresh so that no private key is committed.
type issued struct {
	certificate *x509.Certificate
	signer      crypto.Signer
	cert, key   string
}

func pemBlock(kind string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
}

// issue signs a certificate for key, or for a new one. A nil issuer makes it self-signed.
func (issuer *issued) issue(t testing.TB, key crypto.Signer, edits ...func(*x509.Certificate)) *issued {
	t.Helper()
	if key == nil {
		var err error
		key, err = ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
		require.NoError(t, err)
	}
	template := &x509.Certificate{
		Subject:               pkix.Name{CommonName: "webhook"},
		DNSNames:              []string{providedName},
		ExtKeyUsage:           []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
		NotBefore:             providedDay(-10),
		NotAfter:              providedDay(90),
		BasicConstraintsValid: true,
	}
	for _, edit := range edits {
		edit(template)
	}
	if issuer == nil {
		issuer = &issued{certificate: template, signer: key}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, issuer.certificate, key.Public(), issuer.signer)
	require.NoError(t, err)
	certificate, err := x509.ParseCertificate(der)
	require.NoError(t, err)
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	require.NoError(t, err)
	return &issued{certificate, key, pemBlock("CERTIFICATE", der), pemBlock("PRIVATE KEY", keyDER)}
}

func selfSigned(t testing.TB, edits ...func(*x509.Certificate)) *issued {
	t.Helper()
	return (*issued)(nil).issue(t, nil, edits...)
}

func asCA(name string) func(*x509.Certificate) {
	return func(c *x509.Certificate) {
		c.Subject.CommonName, c.IsCA, c.KeyUsage = name, true, x509.KeyUsageCertSign
		c.DNSNames, c.ExtKeyUsage, c.NotAfter = nil, nil, providedDay(3650)
	}
}

func validFor(start, end time.Time) func(*x509.Certificate) {
	return func(c *x509.Certificate) { c.NotBefore, c.NotAfter = start, end }
}

// provided is the input certificates.provided, as plain text.
type provided struct{ CACert, Cert, Key string }

func (p provided) check(dnsName string, now time.Time) (verified, problem.List) {
	return ProvidedArgs{prop.Of(p.CACert), prop.Of(p.Cert), prop.Of(p.Key)}.check(dnsName, now)
}

func mustPass(t *testing.T, p provided) verified {
	t.Helper()
	checked, problems := p.check(providedName, providedNow)
	require.Empty(t, problems)
	return checked
}
