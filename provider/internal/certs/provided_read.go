package certs

import (
	"bytes"
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"slices"
	"strings"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
)

const (
	encryptedKeyType = "ENCRYPTED PRIVATE KEY"
	usableKeys       = "use RSA of 2048 to 8192 bits, ECDSA on P-256, P-384 or P-521, or Ed25519"
)

func isKey(block *pem.Block) bool         { return strings.HasSuffix(block.Type, "PRIVATE KEY") }
func isCertificate(block *pem.Block) bool { return block.Type == "CERTIFICATE" }

// readCertificates returns a field's certificates in a canonical order, or nil and a problem.
// Other blocks are dropped, so that a key pasted beside them cannot reach a public field.
func readCertificates(problems *problem.List, input, text string) []*x509.Certificate {
	blocks, err := readPEM(text)
	if err != nil {
		problems.Add(input, "%v", err)
		return nil
	}
	var certificates []*x509.Certificate
	for i, block := range blocks {
		if !isCertificate(block) {
			continue
		}
		certificate, err := x509.ParseCertificate(block.Bytes)
		if err != nil {
			problems.Add(input, "PEM block %d is not a valid X.509 certificate (%v); copy it again, whole, or "+
				"have it issued again", i+1, err)
			return nil
		}
		certificates = append(certificates, certificate)
	}
	if len(certificates) == 0 {
		problems.Add(input, "%s", whyNoCertificate(blocks))
	}
	slices.SortFunc(certificates, func(a, b *x509.Certificate) int { return bytes.Compare(a.Raw, b.Raw) })
	return slices.CompactFunc(certificates, (*x509.Certificate).Equal)
}

func whyNoCertificate(blocks []*pem.Block) string {
	switch {
	case slices.ContainsFunc(blocks, isKey):
		return "holds a private key and no certificate; check that the fields are not swapped"
	case strings.HasSuffix(blocks[0].Type, "CERTIFICATE REQUEST"):
		return "is a certificate signing request; pass the certificate that the CA issued for it"
	case blocks[0].Type == "TRUSTED CERTIFICATE":
		return "is in OpenSSL's TRUSTED CERTIFICATE form; convert it with `openssl x509 -in trusted.pem`"
	case blocks[0].Type == "PKCS7":
		return "is a PKCS#7 bundle; convert it with `openssl pkcs7 -print_certs -in chain.p7b`"
	}
	return "holds no certificate; pass PEM that has a -----BEGIN CERTIFICATE----- line"
}

// readKey returns the private key, or nil and a problem.
func readKey(problems *problem.List, text string) crypto.Signer {
	key, err := parseKey(text)
	if err != nil {
		problems.Add(keyInput, "%v", err)
		return nil
	}
	if !usableInTLS(key) {
		problems.Add(keyInput, "is of a type or size that the webhook cannot safely serve; %s", usableKeys)
		return nil
	}
	return key.(crypto.Signer)
}

func parseKey(text string) (crypto.PrivateKey, error) {
	blocks, err := readPEM(text)
	if err != nil {
		return nil, err
	}
	keys := slices.DeleteFunc(slices.Clone(blocks), func(block *pem.Block) bool { return !isKey(block) })
	keys = slices.CompactFunc(keys, func(a, b *pem.Block) bool { return bytes.Equal(a.Bytes, b.Bytes) })
	switch {
	case len(keys) == 0 && slices.ContainsFunc(blocks, isCertificate):
		return nil, errors.New("holds a certificate and no private key; check that the fields are not swapped")
	case len(keys) == 0:
		return nil, errors.New("holds no private key; pass PEM whose BEGIN line says PRIVATE KEY")
	case len(keys) > 1:
		return nil, errors.New("holds more than one private key; pass only that of the serving certificate")
	case keys[0].Type == encryptedKeyType:
		return nil, errors.New("is encrypted with a passphrase, as a key exported from ACM always is, and the " +
			"controller cannot decrypt it; run `openssl pkey -in encrypted.pem -out key.pem` and pass the " +
			"result as a secret")
	case keys[0].Type == "OPENSSH PRIVATE KEY":
		return nil, errors.New("is in OpenSSH's format; pass the key as PKCS#8, PKCS#1 or SEC1 PEM, such as a " +
			"tls.PrivateKey's privateKeyPem")
	}

	// Like Go's TLS, go by content: tools mislabel these. The parsers' errors can quote the bytes.
	der := keys[0].Bytes
	if key, err := x509.ParsePKCS8PrivateKey(der); err == nil {
		return key, nil
	}
	if key, err := x509.ParsePKCS1PrivateKey(der); err == nil {
		return key, nil
	}
	if key, err := x509.ParseECPrivateKey(der); err == nil {
		return key, nil
	}
	return nil, errors.New("is damaged, or of an unsupported type; " + usableKeys)
}

func usableInTLS(key crypto.PrivateKey) bool {
	switch key := key.(type) {
	case *rsa.PrivateKey:
		// Go's TLS client refuses more than 8192 bits.
		return key.N.BitLen() >= 2048 && key.N.BitLen() <= 8192
	case *ecdsa.PrivateKey:
		return key.Curve != elliptic.P224()
	case ed25519.PrivateKey:
		return true
	}
	return false
}

func matches(certificate *x509.Certificate, key crypto.Signer) bool {
	public, ok := key.Public().(interface{ Equal(crypto.PublicKey) bool })
	return ok && public.Equal(certificate.PublicKey)
}
