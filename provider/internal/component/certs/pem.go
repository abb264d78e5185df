package certs

import (
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const pemBegin = "-----BEGIN "

// pemEscapes undoes what JSON, .env files and shells do to line breaks and slashes.
var pemEscapes = strings.NewReplacer(`\\r`, "\n", `\\n`, "\n", `\r`, "\n", `\n`, "\n", `\t`, " ", `\/`, "/")

// readPEM finds the blocks in text, or in the base64 that it is. encoding/pem would pass in silence
// over a block that is damaged, indented or on one line. An error quotes nothing from text.
func readPEM(text string) (blocks []pem.Block, err error) {
	text = unescape(text)
	if decoded, err := decodeBase64(text); err == nil {
		text = unescape(string(decoded))
	}
	for i, piece := range strings.Split(text, pemBegin)[1:] {
		kind, rest, _ := strings.Cut(piece, "-----")
		body, _, ended := strings.Cut(rest, "-----END "+kind+"-----")
		der, err := decodeBase64(body)
		if strings.Contains(body, "DEK-Info:") {
			// OpenSSL's older form of encryption, which is marked by headers instead of by type.
			kind = encryptedKeyType
		} else if !ended || err != nil {
			return nil, fmt.Errorf("PEM block %d is cut short or damaged; copy it again, whole", i+1)
		}
		blocks = append(blocks, pem.Block{Type: kind, Bytes: der})
	}
	switch {
	case len(blocks) > 0:
		return blocks, nil
	case strings.HasPrefix(text, "arn:") && strings.Contains(text, ":acm"):
		return nil, errors.New("is an ACM ARN, but this is the certificate that the controller's admission webhook " +
			"shows to the Kubernetes API server, and it must be PEM text. A load balancer's certificate goes in " +
			"the Ingress annotation alb.ingress.kubernetes.io/certificate-arn; remove certificates.provided to " +
			"have the webhook's made for you")
	}
	return nil, errors.New("is not PEM; pass the text that has a -----BEGIN line, not a file's path or an ARN, " +
		"and convert DER or PKCS#12 with openssl first")
}

func decodeBase64(text string) ([]byte, error) {
	return base64.RawStdEncoding.DecodeString(strings.TrimRight(strings.Join(strings.Fields(text), ""), "="))
}

// unescape also drops a byte order mark, and decodes the UTF-16 that one announces.
func unescape(text string) string {
	// These decoders replace what is invalid, and so cannot fail.
	text, _, _ = transform.String(unicode.BOMOverride(transform.Nop), text)
	return strings.TrimSpace(pemEscapes.Replace(text))
}
