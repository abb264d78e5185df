package eks

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pulumiawslbc/pulumi-awslbc/internal/testkit/ekstest"
)

func TestRegionsOfEveryPartitionAreAccepted(t *testing.T) {
	for _, region := range ekstest.Everywhere {
		assert.Empty(t, ValidateRegion(region))
	}
}

func TestWrongRegionIsExplained(t *testing.T) {
	for region, want := range map[string]string{
		`"us-east-2"`:      `"\"us-east-2\"" is not an AWS region; pass us-east-2, with no quotes`,
		"us-east-2\n":      `"us-east-2\n" is not an AWS region; pass us-east-2,`,
		"us-gov-west-1b":   "pass us-gov-west-1,",
		"us-west-2-lax-1a": "pass us-west-2,",
		"US-EAST-2":        "pass us-east-2,",
		"Ohio":             "not an AWS region",
		"":                 "not an AWS region",
	} {
		assert.Contains(t, ValidateRegion(region), want)
	}
}

func TestClusterNamesAreAccepted(t *testing.T) {
	for _, name := range []string{"prod", "1", "My_cluster-7f3a", "prod.k8s.local", "prod.us-east-1.example.com"} {
		assert.Empty(t, ValidateClusterName(name))
	}
}

func TestWrongClusterNameIsExplained(t *testing.T) {
	for name, want := range map[string]string{
		"": "is required",
		"https://A1B2.gr7.us-east-1.eks.amazonaws.com":       "is the cluster's endpoint; pass its name",
		"A1B2.yl4.cn-north-1.eks.amazonaws.com.cn":           "is the cluster's endpoint",
		"arn:aws-cn:eks:cn-north-1:111122223333:cluster/dev": "is an ARN; pass the cluster's name",
		testRole:                 "is an ARN",
		"prod\n":                 "no quotes or white space",
		"{{ .Release.Name }}":    "is not a cluster's name",
		"a: b":                   "is not a cluster's name",
		"-prod":                  "is not a cluster's name",
		strings.Repeat("a", 254): "the limit is 253",
	} {
		assert.Contains(t, ValidateClusterName(name), want)
	}
}

func TestRoleARNsAreChecked(t *testing.T) {
	assert.Empty(t, ValidateRoleARN("arn:aws-us-gov:iam::111122223333:role/team/a/lbc"))
	assert.Contains(t, ValidateRoleARN("lbc"), "not an IAM role's ARN")
	assert.Contains(t, ValidateRoleARN(testRole+"\n"), "not an IAM role's ARN")
	assert.Contains(t, ValidateRoleARN("arn:aws:sts::111122223333:assumed-role/a/b"), "role/NAME")
}
