package certs

import (
	"encoding/base64"
	"errors"
	"regexp"
	"strings"
)

// pemMarker matches the start or the end of a block.
var pemMarker = regexp.MustCompile(`-----(BEGIN|END) [A-Z0-9 ]+-----`)

// tidyPEM turns the spellings that docs/certificates.md accepts into PEM that Go reads. An error
// quotes nothing from text.
func tidyPEM(text string) (string, error) {
	compact := strings.Join(strings.Fields(strings.TrimPrefix(text, "\ufeff")), "")
	// PEM itself is never valid base64, because of its dashes.
	if decoded, err := base64.StdEncoding.DecodeString(compact); err == nil {
		text = string(decoded)
	}
	if err := checkIsPEM(text); err != nil {
		return "", err
	}
	// Go passes over a block whose marker shares its line, as it does after a byte order mark, an
	// indent, or a file that had no final newline.
	return pemMarker.ReplaceAllString(text, "\n$0\n"), nil
}

// checkIsPEM names what people most often pass in place of PEM.
func checkIsPEM(text string) error {
	switch {
	case strings.Contains(text, `-----\`):
		return errors.New(`has escapes such as \n in place of its line breaks; pass the file's own text, or its base64`)
	case strings.Contains(text, "-----BEGIN "):
		return nil
	case strings.Contains(text, "B\x00E\x00G\x00I\x00N"):
		return errors.New("is UTF-16 text; save the file as UTF-8")
	case strings.HasPrefix(strings.TrimSpace(text), "arn:") && strings.Contains(text, ":acm"):
		return errors.New("is an ACM ARN, but this is the certificate that the controller's admission webhook " +
			"shows to the Kubernetes API server, and it must be PEM text. A load balancer's certificate goes in " +
			"the Ingress annotation alb.ingress.kubernetes.io/certificate-arn; remove certificates.provided to " +
			"have the webhook's made for you")
	}
	return errors.New("is not PEM; pass the text that has a -----BEGIN line, not a file's path or an ARN, " +
		"and convert DER or PKCS#12 with openssl first")
}
