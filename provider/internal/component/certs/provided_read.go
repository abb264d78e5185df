package certs

import (
	"bytes"
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"slices"
	"strings"
)

const encryptedKeyType = "ENCRYPTED PRIVATE KEY"

// readCertificates returns a field's certificates in a canonical order. Other blocks are dropped,
// so that a key pasted beside them cannot reach a public field.
func readCertificates(text string) (certificates []*x509.Certificate, err error) {
	blocks, err := readPEM(text)
	if err != nil {
		return nil, err
	}
	for i, block := range blocks {
		if block.Type == "CERTIFICATE" {
			certificate, err := x509.ParseCertificate(block.Bytes)
			if err != nil {
				return nil, fmt.Errorf("PEM block %d is not a valid X.509 certificate (%w); copy it again, whole, or "+
					"have it issued again", i+1, err)
			}
			certificates = append(certificates, certificate)
		}
	}
	if len(certificates) == 0 {
		return nil, errors.New("holds no -----BEGIN CERTIFICATE----- block; check that the fields are not swapped, " +
			"and that this is the issued certificate, not its request or a PKCS#7 bundle")
	}
	slices.SortFunc(certificates, func(a, b *x509.Certificate) int { return bytes.Compare(a.Raw, b.Raw) })
	return slices.CompactFunc(certificates, (*x509.Certificate).Equal), nil
}

func readKey(text string) (crypto.Signer, error) {
	blocks, err := readPEM(text)
	blocks = slices.DeleteFunc(blocks, func(b pem.Block) bool { return !strings.HasSuffix(b.Type, "PRIVATE KEY") })
	switch keys := slices.CompactFunc(blocks, func(a, b pem.Block) bool { return bytes.Equal(a.Bytes, b.Bytes) }); {
	case err != nil:
		return nil, err
	case len(keys) != 1:
		return nil, fmt.Errorf("holds %d private keys; pass just that of the serving certificate, and check that "+
			"the fields are not swapped", len(keys))
	case keys[0].Type == encryptedKeyType:
		return nil, errors.New("is encrypted with a passphrase, as a key exported from ACM always is, and the " +
			"controller cannot decrypt it; run `openssl pkey -in encrypted.pem -out key.pem` and pass the " +
			"result as a secret")
	}

	// Like Go's TLS, go by content: tools mislabel these. The parsers' errors can quote the bytes.
	key, err := x509.ParsePKCS8PrivateKey(blocks[0].Bytes)
	if err != nil {
		key, err = x509.ParsePKCS1PrivateKey(blocks[0].Bytes)
	}
	if err != nil {
		key, err = x509.ParseECPrivateKey(blocks[0].Bytes)
	}
	if signer, signs := key.(crypto.Signer); err == nil && signs && usableInTLS(signer) {
		return signer, nil
	}
	return nil, errors.New("is damaged, or not a key that the webhook can safely serve; use RSA of 2048 to 8192 " +
		"bits, ECDSA on P-256, P-384 or P-521, or Ed25519, as PKCS#8, PKCS#1 or SEC1 PEM")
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
