package iam

import (
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"
)

const (
	maxRoleName   = 64
	maxPolicyName = 128
	maxPath       = 512
	// The AWS provider adds this many characters to a child's name, and to a namePrefix.
	autoNameSuffix   = 8
	namePrefixSuffix = 26

	digits = "0123456789"
	inName = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ" + digits + "+=,.@_-"
)

func madeOf(s, characters string) bool { return strings.Trim(s, characters) == "" }

// namePrefix returns a prefix for a child whose auto-name IAM would refuse. For the others it
// returns "", which leaves them to the stack's own auto-naming settings.
func namePrefix(child string, limit int) string {
	if len(child)+autoNameSuffix <= limit && madeOf(child, inName) {
		return ""
	}
	prefix := strings.Map(func(r rune) rune {
		if strings.ContainsRune(inName, r) {
			return r
		}
		return '-'
	}, child)
	return prefix[:min(len(prefix), limit-namePrefixSuffix-1)] + "-"
}

// splitARN takes apart arn:PARTITION:iam::ACCOUNT:KIND/REST.
func splitARN(s, kind string) (partition, rest string, ok bool) {
	a, err := arn.Parse(s)
	rest, ok = strings.CutPrefix(a.Resource, kind+"/")
	account := len(a.AccountID) == 12 && madeOf(a.AccountID, digits) || kind == "policy" && a.AccountID == "aws"
	return a.Partition, rest, ok && err == nil && account && rest != "" &&
		strings.HasPrefix(a.Partition, "aws") && a.Service == "iam" && a.Region == ""
}

func checkRoleName(name string) string {
	if len(name) <= maxRoleName && madeOf(name, inName) {
		return ""
	}
	return fmt.Sprintf("%q is not a role's name; use at most %d letters, digits and characters of +=,.@_-", name, maxRoleName)
}

// checkPath has the rule for a policy's path, which is stricter than that for a role's.
func checkPath(path string) string {
	framed := strings.HasPrefix(path, "/") && strings.HasSuffix(path, "/") && !strings.Contains(path, "//")
	if path == "" || framed && len(path) <= maxPath && madeOf(path, inName+"/") {
		return ""
	}
	return fmt.Sprintf("%q is not an IAM path; pass one such as /eks/prod/, with a slash at each end, "+
		"and at most %d letters, digits and characters of +=,.@_-", path, maxPath)
}

func checkPolicyARN(s string) string {
	_, rest, ok := splitARN(s, "policy")
	if name := rest[strings.LastIndex(rest, "/")+1:]; ok && name != "" && madeOf(name, inName) {
		return ""
	}
	return fmt.Sprintf("%q is not an IAM policy's ARN; pass policy.arn, of the form arn:aws:iam::111122223333:policy/NAME", s)
}

func checkOIDCProvider(s string) string {
	const fix = "pass the ARN of the cluster's IAM OIDC provider. With pulumi-eks that is cluster.oidcProviderArn, " +
		"which needs createOidcProvider: true on the cluster"
	switch _, issuer, ok := splitARN(s, "oidc-provider"); {
	case strings.HasPrefix(issuer, "https://"):
		return fmt.Sprintf("%q has the issuer's https:// in it; remove that", s)
	case ok && madeOf(issuer, inName+"~:/"):
		return ""
	case s == "":
		return "is empty; " + fix
	case strings.HasPrefix(s, "https://") || strings.HasPrefix(s, "oidc.") || strings.HasPrefix(s, "oidc-eks."):
		return fmt.Sprintf("%q is the issuer's URL; %s", s, fix)
	}
	return fmt.Sprintf("%q is not of the form arn:aws:iam::111122223333:oidc-provider/ISSUER; %s", s, fix)
}
