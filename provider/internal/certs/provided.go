package certs

import (
	"crypto"
	"crypto/x509"
	"encoding/pem"
	"slices"
	"strings"
	"time"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
)

const (
	caCertInput = "certificates.provided.caCert"
	certInput   = "certificates.provided.cert"
	keyInput    = "certificates.provided.key"
)

// Provided is the user's own certificate, as given.
type Provided struct{ CACert, Cert, Key string }

// Checked is a certificate that the API server will accept from the webhook. Its PEM is the same
// for every spelling of the same material, so reformatting an input restarts no pod.
type Checked struct {
	// CACert holds the certificates given as caCert, less those that belong in Cert.
	CACert string
	// Cert holds the serving certificate and then its intermediates, in order.
	Cert string
	// Key is in PKCS#8.
	Key string
	// NotBefore and NotAfter bound the time in which the whole chain is valid.
	NotBefore, NotAfter time.Time
}

// Check verifies the certificate as the API server will, and reports every fault that it finds.
// An empty dnsName skips the check of the name. No problem quotes key material.
func (p Provided) Check(dnsName string, now time.Time) (Checked, problem.List) {
	var problems problem.List
	authorities := readCertificates(&problems, caCertInput, p.CACert)
	certificates := readCertificates(&problems, certInput, p.Cert)
	key := readKey(&problems, p.Key)
	if len(certificates) == 0 {
		return Checked{}, problems
	}

	leaf := pickLeaf(certificates, key)
	if key != nil && !matches(leaf, key) {
		if slices.ContainsFunc(authorities, func(c *x509.Certificate) bool { return !c.IsCA && matches(c, key) }) {
			problems.Add(certInput, "is swapped with caCert, which holds the certificate for this key; pass the "+
				"serving certificate as cert and its issuer's as caCert")
			return Checked{}, problems
		}
		problems.Add(keyInput, "is not the key of the certificate %s; pass the key that it was issued for", describe(leaf))
	}
	checkName(&problems, leaf, dnsName)
	checkUsage(&problems, leaf)

	if len(authorities) > 1 && !namesIssuer(leaf, leaf) {
		// A full chain was pasted as caCert. Trusting its leaf would pass over the rest.
		authorities = slices.DeleteFunc(authorities, leaf.Equal)
	}
	chain := []*x509.Certificate{leaf}
	if len(authorities) > 0 {
		chain = checkChain(&problems, leaf, certificates, authorities, now)
	}
	checkDates(&problems, chain, authorities, now)
	if len(problems) > 0 {
		return Checked{}, problems
	}

	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		problems.Add(keyInput, "cannot be written as PKCS#8; %s", usableKeys)
		return Checked{}, problems
	}
	notBefore, notAfter := validity(chain)
	// The API server has the last of the chain already, unless that is the leaf itself.
	served := chain[:max(1, len(chain)-1)]
	trusted := slices.DeleteFunc(authorities, func(c *x509.Certificate) bool {
		return slices.ContainsFunc(served[1:], c.Equal)
	})
	return Checked{
		CACert:    encodeCertificates(trusted),
		Cert:      encodeCertificates(served),
		Key:       string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER})),
		NotBefore: notBefore,
		NotAfter:  notAfter,
	}, nil
}

// pickLeaf finds the serving certificate in a bundle of any order: the one for the key, failing
// that one that is no CA, and of several the one that lasts longest.
func pickLeaf(certificates []*x509.Certificate, key crypto.Signer) *x509.Certificate {
	rank := func(c *x509.Certificate) (rank int) {
		if key != nil && matches(c, key) {
			rank += 2
		}
		if !c.IsCA {
			rank++
		}
		return rank
	}
	return slices.MaxFunc(certificates, func(a, b *x509.Certificate) int {
		if d := rank(a) - rank(b); d != 0 {
			return d
		}
		return a.NotAfter.Compare(b.NotAfter)
	})
}

func encodeCertificates(certificates []*x509.Certificate) string {
	var text strings.Builder
	for _, certificate := range certificates {
		text.Write(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Raw}))
	}
	return text.String()
}
