package e2e

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"time"

	"github.com/stretchr/testify/require"
)

const webhookHost = "aws-load-balancer-webhook-service.kube-system.svc"

type issued struct {
	cert            *x509.Certificate
	key             *ecdsa.PrivateKey
	certPEM, keyPEM string
}

// issue makes a CA if host is empty, and a serving certificate otherwise. A nil parent signs itself.
func (w *world) issue(name, host string, parent *issued, life time.Duration) *issued {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(w, err)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(life),
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}
	if host != "" {
		template.IsCA, template.KeyUsage, template.DNSNames = false, x509.KeyUsageDigitalSignature, []string{host}
	}
	if parent == nil {
		parent = &issued{cert: template, key: key}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, parent.cert, key.Public(), parent.key)
	require.NoError(w, err)
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	require.NoError(w, err)
	certPEM := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
	return &issued{w.parse(certPEM), key, certPEM, string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER}))}
}

// provided returns a certificates.provided input with an intermediate CA.
func (w *world) provided() values {
	const year = 365 * 24 * time.Hour
	root := w.issue("root", "", nil, year)
	intermediate := w.issue("intermediate", "", root, year)
	leaf := w.issue("webhook", webhookHost, intermediate, year)
	return values{"caCert": root.certPEM, "cert": leaf.certPEM + intermediate.certPEM, "key": leaf.keyPEM}
}

func (w *world) parse(text string) *x509.Certificate {
	block, _ := pem.Decode([]byte(text))
	require.NotNil(w, block)
	cert, err := x509.ParseCertificate(block.Bytes)
	require.NoError(w, err)
	return cert
}
