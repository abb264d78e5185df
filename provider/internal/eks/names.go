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
	// The name passes through Helm's tpl and through YAML, and none of these characters is special to either.
	clusterName = regexp.MustCompile(`^[0-9A-Za-z][0-9A-Za-z._-]*$`)
	// regionPrefix also finds the region in the name of an availability zone.
	regionPrefix   = regexp.MustCompile(`^` + regionPattern)
	endpointRegion = regexp.MustCompile(`^(?:https://)?[^/]*?\.(` + regionPattern + `)\.(?:eks|api)\.`)
	roleARN        = regexp.MustCompile(`^arn:aws[a-z-]*:iam::[0-9]{12}:role/(?:[!-~]+/)?[\w+=,.@-]{1,64}$`)
)

// ValidateClusterName returns why name cannot be a cluster's name, or "" if it can.
func ValidateClusterName(name string) string {
	switch {
	case name == "":
		return "is required; pass the cluster's name, such as cluster.name"
	case strings.HasPrefix(name, "arn:"):
		return fmt.Sprintf("%q is an ARN; pass the cluster's name, such as cluster.name", name)
	case len(name) > maxClusterName:
		// The name is not quoted, since a text this long may be a whole kubeconfig.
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
	if match := endpointRegion.FindStringSubmatch(strings.ToLower(endpoint)); match != nil {
		return match[1]
	}
	return ""
}

// trimStray removes what a shell or a JSON tool tends to leave around a value.
func trimStray(s string) string { return strings.Trim(s, "\"' \t\r\n\ufeff") }
