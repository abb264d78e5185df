package eks

import "strings"

// partitionPrefixes holds every partition but the commercial one, by how its regions' names start.
var partitionPrefixes = map[string]string{
	"cn-":      "aws-cn",
	"us-gov-":  "aws-us-gov",
	"eusc-":    "aws-eusc",
	"us-iso-":  "aws-iso",
	"us-isob-": "aws-iso-b",
	"eu-isoe-": "aws-iso-e",
	"us-isof-": "aws-iso-f",
}

// Partition returns the AWS partition that a region belongs to.
func Partition(region string) string {
	for prefix, partition := range partitionPrefixes {
		if strings.HasPrefix(region, prefix) {
			return partition
		}
	}
	return "aws"
}
