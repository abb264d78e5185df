package iam

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

const (
	maxRoleName   = 64
	maxPolicyName = 128
	maxPath       = 512
	// The AWS provider makes up a name by adding this many characters to the resource's name, or to its namePrefix.
	autoNameSuffix   = 8
	namePrefixSuffix = 26
)

var (
	illegalInName = regexp.MustCompile(`[^\w+=,.@-]`)
	// validPath is IAM's rule for a policy's path, which is stricter than its rule for a role's.
	validPath       = regexp.MustCompile(`^/([\w+=,.@-]+/)*$`)
	policyARN       = regexp.MustCompile(`^arn:aws[^:]*:iam::(\d{12}|aws):policy/(.*/)?[\w+=,.@-]+$`)
	oidcProviderARN = regexp.MustCompile(`^arn:aws[^:]*:iam::\d{12}:oidc-provider/[\w+=,.@~:/-]+$`)
	// issuerURL matches the start of an OIDC issuer's address, which people often pass in place of the ARN.
	issuerURL = regexp.MustCompile(`^(https://|oidc\.|oidc-eks\.)`)
)

// namePrefix returns the namePrefix input of a child whose generated name would be too long for IAM, or would have
// an illegal character. For any other child it returns nil, so that the stack's auto-naming settings apply.
func namePrefix(child string, limit int) pulumi.Input {
	legal := illegalInName.ReplaceAllString(child, "-")
	if legal == child && len(child)+autoNameSuffix <= limit {
		return nil
	}
	return pulumi.String(legal[:min(len(legal), limit-namePrefixSuffix-1)] + "-")
}

func checkRoleName(name string) string {
	if len(name) <= maxRoleName && !illegalInName.MatchString(name) {
		return ""
	}
	return fmt.Sprintf("%q is not a role's name; use at most %d letters, digits and characters of +=,.@_-", name, maxRoleName)
}

func checkPath(path string) string {
	if path == "" || len(path) <= maxPath && validPath.MatchString(path) {
		return ""
	}
	return fmt.Sprintf("%q is not an IAM path; pass one such as /eks/prod/, with a slash at each end, "+
		"and at most %d letters, digits and characters of +=,.@_-", path, maxPath)
}

func checkPolicyARN(s string) string {
	if policyARN.MatchString(s) {
		return ""
	}
	return fmt.Sprintf("%q is not an IAM policy's ARN; pass policy.arn, of the form arn:aws:iam::111122223333:policy/NAME", s)
}

func checkOIDCProvider(s string) string {
	const fix = "pass the ARN of the cluster's IAM OIDC provider. With pulumi-eks that is cluster.oidcProviderArn, " +
		"which needs createOidcProvider: true on the cluster"
	switch {
	case strings.Contains(s, ":oidc-provider/https://"):
		return fmt.Sprintf("%q has the issuer's https:// in it; remove the https://", s)
	case oidcProviderARN.MatchString(s):
		return ""
	case s == "":
		return "is empty; " + fix
	case issuerURL.MatchString(s):
		return fmt.Sprintf("%q is the issuer's URL; %s", s, fix)
	}
	return fmt.Sprintf("%q is not of the form arn:aws:iam::111122223333:oidc-provider/ISSUER; %s", s, fix)
}
