package certs

import (
	"bytes"
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// pemMarker matches the start or the end of a block.
var pemMarker = regexp.MustCompile(`-----(BEGIN|END) [A-Z0-9 ]+-----`)

// tidyPEM turns each form that docs/certificates.md accepts into PEM that Go can read. For other text, the error
// names what people most often pass by mistake. It never quotes the text, which may be a key.
func tidyPEM(text string) (string, error) {
	compact := strings.Join(strings.Fields(strings.TrimPrefix(text, "\ufeff")), "")
	// PEM itself is never valid base64, because of its dashes.
	if decoded, err := base64.StdEncoding.DecodeString(compact); err == nil {
		text = string(decoded)
	}
	switch {
	case strings.Contains(text, `-----\`):
		return "", errors.New(`has escapes such as \n in place of its line breaks; pass the file's own text, or its base64`)
	case strings.Contains(text, "-----BEGIN "):
		// Go skips a block whose marker is not alone on its line. That happens after a byte order mark, after an
		// indent, and where a file with no final newline was joined to another.
		return pemMarker.ReplaceAllString(text, "\n$0\n"), nil
	case strings.Contains(text, "B\x00E\x00G\x00I\x00N"):
		return "", errors.New("is UTF-16 text; save the file as UTF-8")
	case strings.HasPrefix(strings.TrimSpace(text), "arn:") && strings.Contains(text, ":acm"):
		return "", errors.New("is an ACM ARN, but this is the certificate that the controller's admission webhook " +
			"shows to the Kubernetes API server, and it must be PEM text. A load balancer's certificate goes in " +
			"the Ingress annotation alb.ingress.kubernetes.io/certificate-arn; remove certificates.provided to " +
			"have the webhook's certificate made for you")
	}
	return "", errors.New("is not PEM; pass the text that has a -----BEGIN line, not a file's path or an ARN, " +
		"and convert DER or PKCS#12 with openssl first")
}

var (
	keyStart = regexp.MustCompile(`-----BEGIN [A-Z0-9 ]*PRIVATE KEY-----`)
	// PKCS#8 marks encryption in the block's type, and OpenSSL's older form in a header.
	keyEncryption = regexp.MustCompile(`-----BEGIN ENCRYPTED PRIVATE KEY-----|DEK-Info:`)
)

// readCertificates returns the certificates in an input, sorted and without repeats. It drops all other blocks, so
// that a key pasted beside a certificate cannot reach a field that is not secret.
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
	// The parser silently skips a damaged block, which could be a CA that the user has added ahead of a rotation.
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
		return nil, fmt.Errorf("holds %d private keys; pass only the key of the serving certificate, and check that "+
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
