package certs

import (
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxPEMBytes bounds each provided field. It is also the most that a Kubernetes Secret holds.
const MaxPEMBytes = 1 << 20

var (
	pemBegin = regexp.MustCompile(`-----BEGIN ([A-Z0-9 ]{1,40})-----`)
	// pemEscapes undoes what JSON, .env files and shells do to line breaks and slashes.
	pemEscapes = strings.NewReplacer(`\\r`, "\n", `\\n`, "\n", `\r`, "\n", `\n`, "\n", `\t`, " ", `\/`, "/")
	pemPath    = regexp.MustCompile(`(?i)^(file://|~?/|\.{1,2}[/\\]|[a-z]:[/\\])|\.(pem|crt|cer|key|txt|der|p12|pfx)$`)
)

// readPEM finds the blocks in text, however it was mangled on its way here. Unlike encoding/pem
// it reports a damaged block, which would otherwise pass for a missing one. Its errors quote
// nothing from text.
func readPEM(text string) ([]*pem.Block, error) {
	if len(text) > MaxPEMBytes {
		return nil, fmt.Errorf("is larger than %d MiB, the limit; pass only this certificate's PEM", MaxPEMBytes>>20)
	}
	text = strings.TrimSpace(toUTF8(text))
	rest := text
	if !strings.Contains(rest, "-----BEGIN") {
		decoded, err := decodeBase64(pemEscapes.Replace(rest))
		if rest = toUTF8(string(decoded)); err != nil || !strings.Contains(rest, "-----BEGIN") {
			return nil, whyNotPEM(text, decoded)
		}
	}
	rest = pemEscapes.Replace(rest)

	var blocks []*pem.Block
	for {
		start := strings.Index(rest, "-----BEGIN")
		if start < 0 {
			return blocks, nil
		}
		block, after, err := readBlock(rest[start:])
		if err != nil {
			return nil, fmt.Errorf("PEM block %d %w; copy it again, whole", len(blocks)+1, err)
		}
		blocks, rest = append(blocks, block), after
	}
}

// readBlock reads the block that text starts with.
func readBlock(text string) (block *pem.Block, rest string, err error) {
	begin := pemBegin.FindStringSubmatch(text[:min(len(text), 64)])
	if begin == nil || !strings.HasPrefix(text, begin[0]) {
		return nil, "", errors.New("has a damaged BEGIN line")
	}
	block = &pem.Block{Type: begin[1]}
	body, rest, ended := strings.Cut(text[len(begin[0]):], "-----END "+block.Type+"-----")
	if !ended {
		return nil, "", errors.New("has no END line")
	}
	if strings.Contains(body, "DEK-Info:") {
		// OpenSSL's older form of encryption, which is marked by headers instead of by type.
		return &pem.Block{Type: encryptedKeyType}, rest, nil
	}
	if block.Bytes, err = decodeBase64(body); err != nil {
		return nil, "", errors.New("is not valid base64")
	}
	return block, rest, nil
}

func decodeBase64(text string) ([]byte, error) {
	return base64.RawStdEncoding.DecodeString(strings.TrimRight(strings.Join(strings.Fields(text), ""), "="))
}

// toUTF8 drops a byte order mark, and decodes the UTF-16 that one announces.
func toUTF8(text string) string {
	decoded, _, err := transform.String(unicode.BOMOverride(transform.Nop), text)
	if err != nil {
		return text
	}
	return decoded
}

// whyNotPEM names the usual things that are passed by mistake. decoded is text read as base64.
func whyNotPEM(text string, decoded []byte) error {
	// Every certificate and key is an ASN.1 sequence, and all but the smallest have a long length.
	isDER := func(data string) bool { return len(data) > 2 && data[0] == 0x30 && data[1] >= 0x80 }
	switch {
	case text == "":
		return errors.New("is empty; pass PEM text, which starts with -----BEGIN")
	case strings.HasPrefix(text, "arn:") && strings.Contains(text, ":acm"):
		return errors.New("is an ACM ARN, but this is the certificate that the controller's admission webhook " +
			"shows to the Kubernetes API server, and it must be PEM text. A load balancer's certificate goes in " +
			"the Ingress annotation alb.ingress.kubernetes.io/certificate-arn; remove certificates.provided to " +
			"have the webhook's made for you")
	case strings.HasPrefix(text, "arn:"):
		return errors.New("is an ARN; read the value that it names, and pass that PEM text")
	case isDER(text) || isDER(string(decoded)):
		return errors.New("is DER or PKCS#12, or PEM without its BEGIN and END lines; convert it to PEM with " +
			"`openssl x509 -inform der`, `openssl pkey -inform der` or `openssl pkcs12 -nodes`")
	case !strings.Contains(text, "\n") && pemPath.MatchString(text):
		return errors.New("is a file's path; read the file and pass its content")
	}
	return errors.New("is not PEM; pass text that has a -----BEGIN line")
}
