package certs

import (
	"bytes"
	"cmp"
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

// Check verifies the certificate as the API server will. An empty dnsName skips the check of the
// name. No problem quotes key material.
func (p Provided) Check(dnsName string, now time.Time) (Checked, problem.List) {
	var problems problem.List
	note := func(input string, err error) {
		if err != nil {
			problems.Add(input, "%v", err)
		}
	}
	authorities, err := readCertificates(p.CACert)
	note(caCertInput, err)
	certificates, err := readCertificates(p.Cert)
	note(certInput, err)
	key, err := readKey(p.Key)
	note(keyInput, err)
	if len(problems) > 0 {
		return Checked{}, problems
	}
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	note(keyInput, err)

	leaf := pickLeaf(certificates, key)
	if leaf == nil {
		problems.Add(keyInput, "is not the key of any certificate in cert; pass the key that it was issued for, "+
			"and check that cert and caCert are not swapped")
		return Checked{}, problems
	}
	if dnsName != "" && leaf.VerifyHostname(dnsName) != nil {
		problems.Add(certInput, "does not cover %s, the name by which the API server calls the webhook; it covers %s. "+
			"Issue it with that subject alternative name, or install into the namespace that it was issued for", dnsName,
			cmp.Or(strings.Join(leaf.DNSNames, ", "), "no DNS name, and the API server ignores its common name"))
	}
	if len(authorities) > 1 && !bytes.Equal(leaf.RawIssuer, leaf.RawSubject) {
		// A full chain was pasted as caCert. Trusting its leaf would pass over the rest.
		authorities = slices.DeleteFunc(authorities, leaf.Equal)
	}
	chain := verify(&problems, leaf, certificates, authorities, now)
	if len(problems) > 0 {
		return Checked{}, problems
	}

	// The API server has the last of the chain already, unless that is the leaf itself.
	served := chain[:max(1, len(chain)-1)]
	trusted := slices.DeleteFunc(authorities, func(c *x509.Certificate) bool {
		return slices.ContainsFunc(served[1:], c.Equal)
	})
	return Checked{
		CACert:    encodeCertificates(trusted),
		Cert:      encodeCertificates(served),
		Key:       string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER})),
		NotBefore: notBefore(chain),
		NotAfter:  notAfter(chain),
	}, nil
}

// pickLeaf finds the key's certificate in a bundle of any order, or returns nil. Of several it
// prefers one that is no CA, and then the one that lasts longest.
func pickLeaf(certificates []*x509.Certificate, key crypto.Signer) (leaf *x509.Certificate) {
	public := key.Public().(interface{ Equal(crypto.PublicKey) bool })
	for _, c := range certificates {
		better := leaf == nil || leaf.IsCA && !c.IsCA || leaf.IsCA == c.IsCA && c.NotAfter.After(leaf.NotAfter)
		if better && public.Equal(c.PublicKey) {
			leaf = c
		}
	}
	return leaf
}

func encodeCertificates(certificates []*x509.Certificate) string {
	var text strings.Builder
	for _, certificate := range certificates {
		text.Write(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Raw}))
	}
	return text.String()
}
