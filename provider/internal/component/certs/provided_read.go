package certs

import (
	"bytes"
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rsa"
	"crypto/x509"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

var (
	keyStart = regexp.MustCompile(`-----BEGIN [A-Z0-9 ]*PRIVATE KEY-----`)
	// PKCS#8 marks encryption in the block's type, and OpenSSL's older form in a header.
	keyEncryption = regexp.MustCompile(`-----BEGIN ENCRYPTED PRIVATE KEY-----|DEK-Info:`)
)

// readCertificates returns a field's certificates in a canonical order. Other blocks are dropped,
// so that a key pasted beside them cannot reach a public field.
func readCertificates(text string) ([]*x509.Certificate, error) {
	text, err := tidyPEM(text)
	if err != nil {
		return nil, err
	}
	begun := strings.Count(text, "-----BEGIN CERTIFICATE-")
	if begun == 0 {
		return nil, errors.New("holds no -----BEGIN CERTIFICATE----- block; check that the fields are not swapped, " +
			"and that this is the issued certificate, not its request or a PKCS#7 bundle")
	}
	certificates, err := cert.ParseCertsPEM([]byte(text))
	if err != nil {
		return nil, fmt.Errorf("has a certificate that is cut short, damaged or not valid X.509 (%w); copy it "+
			"again, whole, or have it issued again", err)
	}
	// The parser passes over a damaged block in silence, which could drop a CA that is staged for a rotation.
	if len(certificates) < begun {
		return nil, fmt.Errorf("has %d certificates, but only %d can be read; one is cut short or damaged, so copy "+
			"them again, whole", begun, len(certificates))
	}
	slices.SortFunc(certificates, func(a, b *x509.Certificate) int { return bytes.Compare(a.Raw, b.Raw) })
	return slices.CompactFunc(certificates, (*x509.Certificate).Equal), nil
}

func readKey(text string) (crypto.Signer, error) {
	text, err := tidyPEM(text)
	if err != nil {
		return nil, err
	}
	// The parser would take the first of several.
	if keys := len(keyStart.FindAllString(text, -1)); keys != 1 {
		return nil, fmt.Errorf("holds %d private keys; pass just that of the serving certificate, and check that "+
			"the fields are not swapped", keys)
	}
	if keyEncryption.MatchString(text) {
		return nil, errors.New("is encrypted with a passphrase, as a key exported from ACM always is, and the " +
			"controller cannot decrypt it; run `openssl pkey -in encrypted.pem -out key.pem` and pass the " +
			"result as a secret")
	}
	key, err := keyutil.ParsePrivateKeyPEM([]byte(text))
	if err != nil {
		return nil, errors.New("is damaged or cut short, or is not PKCS#8, PKCS#1 or SEC1 under the matching BEGIN " +
			"line; copy it again, whole, or convert it with `openssl pkey`")
	}
	signer, signs := key.(crypto.Signer)
	if !signs || !usableInTLS(signer) {
		return nil, errors.New("is not a key that the webhook can safely serve; use RSA of 2048 to 8192 bits, " +
			"ECDSA on P-256, P-384 or P-521, or Ed25519")
	}
	return signer, nil
}

func usableInTLS(key crypto.Signer) bool {
	switch key := key.(type) {
	case *rsa.PrivateKey:
		// Go's TLS client refuses more than 8192 bits.
		return key.N.BitLen() >= 2048 && key.N.BitLen() <= 8192
	case *ecdsa.PrivateKey:
		return key.Curve != elliptic.P224()
	}
	return true
}
