package iam

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

var newest = lbc.ParseVersion(lbc.Newest)

func mustPolicy(t *testing.T, args PolicyArgs) string {
	t.Helper()
	text, _, err := Policy(args)
	require.NoError(t, err)
	return text
}

func TestISOPartitionsGetListenerAttributesOnceTheControllerUsesThemThere(t *testing.T) {
	for _, partition := range []string{"aws-iso", "aws-iso-b", "aws-iso-e", "aws-iso-f"} {
		assert.NotContains(t, mustPolicy(t, PolicyArgs{ChartVersion: "3.2.1", Partition: partition}), "ListenerAttributes")
		for _, action := range []string{"DescribeListenerAttributes", "ModifyListenerAttributes"} {
			assert.Contains(t, mustPolicy(t, PolicyArgs{ChartVersion: "3.2.2", Partition: partition}), action)
		}
	}
}

func TestTheTaggingAPIGetsItsActionInEveryScope(t *testing.T) {
	for _, scope := range texts(lbc.Scopes...) {
		assert.NotContains(t, mustPolicy(t, PolicyArgs{Scope: scope, ClusterName: "prod"}), "tag:GetResources")
		assert.Contains(t, mustPolicy(t, PolicyArgs{Scope: scope, ClusterName: "prod", ResourceGroupsTagging: true}), "tag:GetResources")
	}
}

func TestClusterScopeHasEveryActionAndTiesEachChangeToTheCluster(t *testing.T) {
	// actions returns all that are allowed, and those that some statement allows for any cluster.
	actions := func(scope string) (all, open []string) {
		policy := lbc.Policy{Controller: newest, Partition: "aws", Scope: scope, Cluster: "prod"}
		for _, p := range split(policy, features{true, true, true}) {
			for _, g := range p.grants {
				all = append(all, g.Allow...)
				if text := allowing([]lbc.Grant{g}); !strings.Contains(text, `prod"`) {
					open = append(open, g.Allow...)
				}
			}
		}
		return slices.Compact(slices.Sorted(slices.Values(all))), slices.Compact(slices.Sorted(slices.Values(open)))
	}
	full, _ := actions(lbc.ScopeFull)
	all, open := actions(lbc.ScopeCluster)
	assert.Equal(t, full, all)
	changes := slices.DeleteFunc(open, regexp.MustCompile(`:(Describe|Get|List|Validate)`).MatchString)
	assert.ElementsMatch(t, []string{
		"iam:CreateServiceLinkedRole", "ec2:CreateSecurityGroup", "secretsmanager:CreateSecret",
		"elasticloadbalancing:SetWebAcl", "shield:CreateProtection", "shield:DeleteProtection",
		"waf-regional:AssociateWebACL", "waf-regional:DisassociateWebACL", "wafv2:AssociateWebACL", "wafv2:DisassociateWebACL",
		"route53:ChangeResourceRecordSets", "acm-pca:IssueCertificate",
	}, changes, "docs/iam.md lists these")
}

func TestAnActionAppearsWithTheChartThatNeedsIt(t *testing.T) {
	for action, charts := range map[string][2]string{
		"ModifyListenerAttributes":                {"1.8.4", "1.9.0"},
		"GetSecurityGroupsForVpc":                 {"1.9.2", "1.10.0"},
		"ModifyCapacityReservation":               {"1.10.1", "1.11.0"},
		"SetRulePriorities":                       {"1.11.0", "v1.12.0"},
		"DescribeRouteTables":                     {"1.12.0", "1.13.0-rc.1"},
		"ValidateSecurityGroupQuotasForInterface": {"3.6.3", "3.7.1"},
		"CreateSecret":                            {"3.7.1", "3.8.0"},
	} {
		assert.NotContains(t, mustPolicy(t, PolicyArgs{ChartVersion: charts[0]}), action)
		assert.Contains(t, mustPolicy(t, PolicyArgs{ChartVersion: charts[1]}), action)
	}
}

// everyPolicy returns each part of each scope, with the longest name that EKS gives a cluster.
func everyPolicy(partition string) (documents []string) {
	for _, scope := range lbc.Scopes {
		policy := lbc.Policy{Controller: newest, Partition: partition, Scope: scope, Cluster: strings.Repeat("c", 100)}
		for _, p := range split(policy, features{true, true, true}) {
			documents = append(documents, allowing(p.grants))
		}
	}
	return documents
}

func TestEveryPartFitsAManagedPolicyAndNamesItsPartition(t *testing.T) {
	for _, partition := range lbc.Partitions {
		for _, text := range everyPolicy(partition) {
			assert.LessOrEqual(t, len(text), maxManagedPolicy)
			for _, prefix := range regexp.MustCompile(`arn:[^:]*:`).FindAllString(text, -1) {
				assert.Equal(t, "arn:"+partition+":", prefix)
			}
		}
		const maxInlinePolicies = 10240
		assert.LessOrEqual(t, len(mustPolicy(t, PolicyArgs{Partition: partition, CertificateManagement: true, GlobalAccelerator: true})), maxInlinePolicies)
	}
}

func TestPolicyWarns(t *testing.T) {
	warning := func(args PolicyArgs) string {
		_, warning, err := Policy(args)
		require.NoError(t, err)
		return warning
	}
	assert.Empty(t, warning(PolicyArgs{Partition: "aws-us-gov", CertificateManagement: true}))
	assert.Contains(t, warning(PolicyArgs{ChartVersion: "99.0.0"}), "Controller 99.0.0 is newer")
	assert.Contains(t, warning(PolicyArgs{GlobalAccelerator: true}), "a managed policy holds 6144")
}

func TestWrongPolicyInputsAreExplainedTogether(t *testing.T) {
	for version, want := range map[string]string{
		"latest":  "is not a version",
		"1.6.2":   "older than 1.7.0",
		"v2.13.0": "1.13.0 for controller 2.13",
	} {
		_, _, err := Policy(PolicyArgs{ChartVersion: version, Partition: "china"})
		assert.ErrorContains(t, err, want)
		assert.ErrorContains(t, err, `partition: "china" is not known; use one of aws, `)
	}
	_, _, err := Policy(PolicyArgs{Scope: of(lbc.ScopeCluster)})
	assert.ErrorContains(t, err, "clusterName: is required")
	_, _, err = Policy(PolicyArgs{Scope: of("")})
	assert.ErrorContains(t, err, `scope: "" is not known`)
}

func TestFeaturesFollowTheControllersGates(t *testing.T) {
	with := func(set tree) features { return featuresOf(gates(set)) }
	assert.Zero(t, featuresOf(nil))
	assert.Zero(t, with(tree{"EnableCertificateManagement": "false", "GlobalAcceleratorController": false}))
	assert.Equal(t, features{certificates: true}, with(tree{"EnableCertificateManagement": true}))
	assert.Equal(t, features{accelerator: true}, with(tree{"GlobalAcceleratorController": "true"}))
	assert.Equal(t, features{taggingAPI: true}, with(tree{"EnableRGTAPI": prop.Secret{Value: true}}))
}
