package iam

import "regexp"

const (
	maxRoleName   = 64
	maxPolicyName = 128
	// The AWS provider adds this many characters to a child's name, and to a namePrefix.
	autoNameSuffix   = 8
	namePrefixSuffix = 26
)

var notInName = regexp.MustCompile(`[^\w+=,.@-]`)

// namePrefix returns a prefix for a child whose auto-name IAM would refuse. For the others it
// returns "", which leaves them to the stack's own auto-naming settings.
func namePrefix(child string, limit int) string {
	if len(child)+autoNameSuffix <= limit && !notInName.MatchString(child) {
		return ""
	}
	prefix := notInName.ReplaceAllString(child, "-")
	return prefix[:min(len(prefix), limit-namePrefixSuffix-1)] + "-"
}
