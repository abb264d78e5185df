package cluster

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const (
	signingAlgorithm = "AWS4-HMAC-SHA256"
	signedHeaders    = "host;x-k8s-aws-id"
)

var stsHost = regexp.MustCompile(`^sts(-fips)?\.[a-z0-9.-]+$`)

// An eksToken is a presigned URL for STS's GetCallerIdentity.
type eksToken struct {
	url         *url.URL
	accessKeyID string
	// scope is date/region/sts/aws4_request.
	scope    string
	signedAt time.Time
}

func parseToken(text string) (*eksToken, error) {
	encoded, ok := strings.CutPrefix(text, "k8s-aws-v1.")
	if !ok {
		return nil, errors.New("the token does not start with k8s-aws-v1")
	}
	decoded, err := base64.RawURLEncoding.DecodeString(encoded)
	if err != nil {
		return nil, fmt.Errorf("the token is not unpadded base64url: %w", err)
	}
	u, err := url.Parse(string(decoded))
	if err != nil || u.Scheme != "https" || !stsHost.MatchString(u.Host) || u.Path != "/" {
		return nil, errors.New("the token is not an https URL of STS")
	}

	query := u.Query()
	for name, want := range map[string]string{
		"Action":              "GetCallerIdentity",
		"X-Amz-Algorithm":     signingAlgorithm,
		"X-Amz-SignedHeaders": signedHeaders,
	} {
		if got := query.Get(name); got != want {
			return nil, fmt.Errorf("the token's %s is %q, not %q", name, got, want)
		}
	}
	if expires, err := strconv.Atoi(query.Get("X-Amz-Expires")); err != nil || expires < 0 || expires > 900 {
		return nil, errors.New("the token's X-Amz-Expires is not between 0 and 900")
	}
	signedAt, err := time.Parse("20060102T150405Z", query.Get("X-Amz-Date"))
	if err != nil {
		return nil, fmt.Errorf("the token's X-Amz-Date: %w", err)
	}
	accessKeyID, scope, _ := strings.Cut(query.Get("X-Amz-Credential"), "/")
	if !strings.HasPrefix(scope, signedAt.Format("20060102/")) || !strings.HasSuffix(scope, "/sts/aws4_request") {
		return nil, fmt.Errorf("the token's scope %q is not for STS on the day it was signed", scope)
	}
	return &eksToken{url: u, accessKeyID: accessKeyID, scope: scope, signedAt: signedAt}, nil
}

// signedWith recomputes Signature Version 4 without the AWS SDK, so that it is a second opinion
// on the tokens that the SDK signs.
func (t *eksToken) signedWith(secretKey, clusterName string) bool {
	query := t.url.Query()
	signature := query.Get("X-Amz-Signature")
	query.Del("X-Amz-Signature")

	request := strings.Join([]string{
		"GET",
		"/",
		strings.ReplaceAll(query.Encode(), "+", "%20"),
		"host:" + t.url.Host,
		"x-k8s-aws-id:" + clusterName,
		"",
		signedHeaders,
		sha256Hex(""),
	}, "\n")

	key := []byte("AWS4" + secretKey)
	for part := range strings.SplitSeq(t.scope, "/") {
		key = hmacSHA256(key, part)
	}
	toSign := strings.Join([]string{signingAlgorithm, query.Get("X-Amz-Date"), t.scope, sha256Hex(request)}, "\n")
	return signature == hex.EncodeToString(hmacSHA256(key, toSign))
}

func sha256Hex(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}

func hmacSHA256(key []byte, text string) []byte {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(text))
	return mac.Sum(nil)
}
