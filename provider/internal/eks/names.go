// Package eks writes kubeconfigs for EKS clusters and signs the tokens that they ask for.
package eks

import (
	"fmt"
	"regexp"
	"strings"
)

// maxClusterName is the length of a DNS name, which self-managed clusters use. EKS allows 100.
const maxClusterName = 253

var (
	// Nothing here means anything to Helm's tpl or to YAML, both of which the name passes through.
	clusterName = regexp.MustCompile(`^[0-9A-Za-z][0-9A-Za-z._-]*$`)
	// regionPrefix also finds the region in the name of an availability zone.
	regionPrefix = regexp.MustCompile(`^[a-z]{2,4}(?:-[a-z]+){1,2}-[0-9]+`)
	roleARN      = regexp.MustCompile(`^arn:aws[a-z-]*:iam::[0-9]{12}:role/(?:[!-~]+/)?[\w+=,.@-]{1,64}$`)
)

// ValidateClusterName returns why name cannot be a cluster's name, or "" if it can.
func ValidateClusterName(name string) string {
	switch {
	case name == "":
		return "is required; pass the cluster's name, such as cluster.name"
	case strings.HasPrefix(name, "arn:"):
		return fmt.Sprintf("%q is an ARN; pass the cluster's name, such as cluster.name", name)
	case len(name) > maxClusterName:
		// Not echoed: text this long may be a whole kubeconfig.
		return fmt.Sprintf("has %d characters and the limit is %d; pass the cluster's name, such as cluster.name",
			len(name), maxClusterName)
	case strings.Contains(name, "://") || RegionOf(name) != "":
		return fmt.Sprintf("%q is the cluster's endpoint; pass its name, such as cluster.name", name)
	case clusterName.MatchString(name):
		return ""
	}
	return fmt.Sprintf("%q is not a cluster's name, which starts with a letter or a digit and holds only "+
		"letters, digits, hyphens, underscores and dots, with no quotes or white space", name)
}

// ValidateRegion returns why region cannot be an AWS region, or "" if it can. It checks the form
// only, so that regions opened after this release work.
func ValidateRegion(region string) string {
	switch meant := regionPrefix.FindString(strings.ToLower(trimStray(region))); meant {
	case "":
		return fmt.Sprintf("%q is not an AWS region; pass one such as us-east-2", region)
	case region:
		return ""
	default:
		return fmt.Sprintf("%q is not an AWS region; pass %s, with no quotes, white space, capitals or zone", region, meant)
	}
}

// ValidateRoleARN returns why arn cannot be an IAM role's ARN, or "" if it can.
func ValidateRoleARN(arn string) string {
	if roleARN.MatchString(arn) {
		return ""
	}
	return fmt.Sprintf("%q is not an IAM role's ARN; pass role.arn, of the form arn:aws:iam::111122223333:role/NAME", arn)
}

// RegionOf returns the region in an EKS endpoint, or "".
func RegionOf(endpoint string) string {
	host, _, _ := strings.Cut(strings.TrimPrefix(strings.ToLower(endpoint), "https://"), "/")
	labels := strings.Split(host, ".")
	for i := 1; i < len(labels)-2; i++ {
		if ValidateRegion(labels[i]) == "" && (labels[i+1] == "eks" || labels[i+1] == "api") {
			return labels[i]
		}
	}
	return ""
}

// trimStray removes what a shell or a JSON tool tends to leave around a value.
func trimStray(s string) string { return strings.Trim(s, "\"' \t\r\n\ufeff") }
