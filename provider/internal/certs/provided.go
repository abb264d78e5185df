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

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"k8s.io/client-go/util/cert"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

const (
	caCertInput = "certificates.provided.caCert"
	certInput   = "certificates.provided.cert"
	keyInput    = "certificates.provided.key"
)

// verified is a certificate that the API server will accept from the webhook. Its PEM does not depend on how the
// inputs were formatted or ordered, so reformatting an input restarts no pod.
type verified struct {
	// CACert holds the certificates given as caCert, except for those that have moved to Cert.
	CACert string
	// Cert holds the serving certificate and then its intermediates, in order.
	Cert string
	// Key is in PKCS#8.
	Key string
	// NotBefore and NotAfter bound the time in which the whole chain is valid.
	NotBefore, NotAfter time.Time
}

// check verifies the certificate as the API server will. An empty dnsName skips the check of the name. The problems
// never quote the key.
func (a ProvidedArgs) check(dnsName string, now time.Time) (verified, problem.List) {
	var problems problem.List
	note := func(input string, err error) {
		if err != nil {
			problems.Add(input, "%v", err)
		}
	}
	authorities, err := readCertificates(a.CACert.V)
	note(caCertInput, err)
	certificates, err := readCertificates(a.Cert.V)
	note(certInput, err)
	key, err := readKey(a.Key.V)
	note(keyInput, err)
	if len(problems) > 0 {
		return verified{}, problems
	}
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	note(keyInput, err)

	leaf := pickLeaf(certificates, key)
	if leaf == nil {
		problems.Add(keyInput, "is not the key of any certificate in cert; pass the key that it was issued for, "+
			"and check that cert and caCert are not swapped")
		return verified{}, problems
	}
	if dnsName != "" && leaf.VerifyHostname(dnsName) != nil {
		problems.Add(certInput, "does not cover %s, the name by which the API server calls the webhook; it covers %s. "+
			"Issue it with that subject alternative name, or install into the namespace that it was issued for", dnsName,
			cmp.Or(strings.Join(leaf.DNSNames, ", "), "no DNS name, and the API server ignores its common name"))
	}
	if len(authorities) > 1 && !bytes.Equal(leaf.RawIssuer, leaf.RawSubject) {
		// The user may have pasted the full chain as caCert. If the leaf were trusted, the rest of the chain would
		// not be verified.
		authorities = slices.DeleteFunc(authorities, leaf.Equal)
	}
	chain := verify(&problems, leaf, certificates, authorities, now)
	if len(problems) > 0 {
		return verified{}, problems
	}

	// The webhook need not serve the root of the chain, which the API server already has, unless the root is the leaf
	// itself.
	served := chain[:max(1, len(chain)-1)]
	trusted := slices.DeleteFunc(authorities, func(c *x509.Certificate) bool {
		return slices.ContainsFunc(served[1:], c.Equal)
	})
	trustedPEM, err := cert.EncodeCertificates(trusted...)
	note(caCertInput, err)
	servedPEM, err := cert.EncodeCertificates(served...)
	note(certInput, err)
	return verified{
		CACert:    string(trustedPEM),
		Cert:      string(servedPEM),
		Key:       string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER})),
		NotBefore: notBefore(chain),
		NotAfter:  notAfter(chain),
	}, problems
}

// pickLeaf returns the certificate that belongs to the key, or nil. If there are several, it prefers one that is not
// a CA, and then the one that expires last.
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

// longestWarning is how long before it expires a provided certificate gets a warning. A short-lived certificate gets
// the warning in the last third of its life.
const longestWarning = 30 * 24 * time.Hour

// Material checks the user's certificate. If a preview does not know the PEM, the check is left to `up`, where it
// still runs before anything changes.
func (a ProvidedArgs) Material(dnsName prop.Value[string], now time.Time) (material *Material, warnings, problems problem.List) {
	unknown := a.CACert.Unknown || a.Cert.Unknown || a.Key.Unknown
	var checked verified
	if !unknown {
		if checked, problems = a.check(dnsName.V, now); len(problems) > 0 {
			return nil, nil, problems
		}
	}

	end := checked.NotAfter.UTC().Format(time.RFC3339)
	ending := !unknown && checked.NotAfter.Sub(now) < min(longestWarning, checked.NotAfter.Sub(checked.NotBefore)/3)
	if ending {
		warnings.Add("certificates.provided", "expires at %s, and the cluster will then refuse Ingresses and "+
			"LoadBalancer Services; pass a new certificate before that", end)
	}
	output := func(text string, secret bool) pulumi.StringOutput {
		return prop.String(prop.Value[string]{V: text, Marks: prop.Marks{Unknown: unknown, Secret: secret}})
	}
	secret := a.CACert.Secret || a.Cert.Secret
	return &Material{
		CA: output(checked.CACert, secret), Cert: output(checked.Cert, secret), Key: output(checked.Key, true), ExpiresAt: output(end, false),
		ExpiresSoon: ending,
	}, warnings, nil
}
