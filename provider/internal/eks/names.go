// Package eks writes kubeconfigs for EKS clusters and signs the tokens that they ask for.
package eks

import (
	"fmt"
	"regexp"
	"strings"
)

// maxClusterName is the length of a DNS name, which self-managed clusters use. EKS allows 100.
const maxClusterName = 253

const regionPattern = `[a-z]{2,4}(?:-[a-z]+){1,2}-[0-9]+`

var (
	// Nothing here means anything to Helm's tpl or to YAML, both of which the name passes through.
	clusterName = regexp.MustCompile(`^[0-9A-Za-z][0-9A-Za-z._-]*$`)
	clusterARN  = regexp.MustCompile(`^arn:[a-z-]+:eks:[a-z0-9-]*:[0-9]*:cluster/([0-9A-Za-z_-]+)$`)
	clusterHost = regexp.MustCompile(`(?i)\.` + regionPattern + `\.(eks\.|api\.)`)

	regionName = regexp.MustCompile(`^` + regionPattern + `$`)
	zoneName   = regexp.MustCompile(`^(` + regionPattern + `)(?:[a-z]|-[a-z0-9-]+)$`)

	roleARN = regexp.MustCompile(`^arn:aws[a-z-]*:iam::[0-9]{12}:role/(?:[!-~]+/)?[\w+=,.@-]{1,64}$`)
)

// ValidateClusterName returns why name cannot be a cluster's name, or "" if it can.
func ValidateClusterName(name string) string {
	switch arn := clusterARN.FindStringSubmatch(name); {
	case name == "":
		return "is required; pass the cluster's name, such as cluster.name"
	case arn != nil:
		return fmt.Sprintf("%q is the cluster's ARN; pass its name, %q", name, arn[1])
	case strings.HasPrefix(name, "arn:"):
		return fmt.Sprintf("%q is an ARN; pass the cluster's name, such as cluster.name", name)
	case len(name) > maxClusterName:
		// Not echoed: text this long may be a whole kubeconfig.
		return fmt.Sprintf("has %d characters and the limit is %d; pass the cluster's name, such as cluster.name",
			len(name), maxClusterName)
	case strings.Contains(name, "://") || clusterHost.MatchString(name):
		return fmt.Sprintf("%q is the cluster's endpoint; pass its name, such as cluster.name", name)
	case clusterName.MatchString(name):
		return ""
	case clusterName.MatchString(trimStray(name)):
		return strayReason(name)
	}
	return fmt.Sprintf("%q is not a cluster's name, which starts with a letter or a digit and holds only "+
		"letters, digits, hyphens, underscores and dots", name)
}

// ValidateRegion returns why region cannot be an AWS region, or "" if it can. It checks the form
// only, so that regions opened after this release work.
func ValidateRegion(region string) string {
	bare := trimStray(region)
	lower := strings.ToLower(bare)
	switch zone := zoneName.FindStringSubmatch(lower); {
	case regionName.MatchString(region):
		return ""
	case regionName.MatchString(bare):
		return strayReason(region)
	case regionName.MatchString(lower):
		return fmt.Sprintf("%q has capital letters; pass %q", region, lower)
	case zone != nil:
		return fmt.Sprintf("%q is an availability zone; pass its region, %q", region, zone[1])
	}
	return fmt.Sprintf("%q is not an AWS region; pass one such as \"us-east-2\"", region)
}

// ValidateRoleARN returns why arn cannot be an IAM role's ARN, or "" if it can.
func ValidateRoleARN(arn string) string {
	switch {
	case roleARN.MatchString(arn):
		return ""
	case roleARN.MatchString(trimStray(arn)):
		return strayReason(arn)
	case strings.Contains(arn, ":assumed-role/"):
		return fmt.Sprintf("%q is a session of a role; pass the role's own ARN, "+
			"of the form arn:aws:iam::111122223333:role/NAME", arn)
	}
	return fmt.Sprintf("%q is not an IAM role's ARN; pass role.arn, of the form arn:aws:iam::111122223333:role/NAME", arn)
}

// trimStray removes what a shell or a JSON tool tends to leave around a value.
func trimStray(s string) string { return strings.Trim(s, "\"' \t\r\n\ufeff") }

func strayReason(s string) string {
	return fmt.Sprintf("%q has stray quotes or white space; pass %s without them", s, trimStray(s))
}
