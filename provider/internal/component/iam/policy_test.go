package iam

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/Masterminds/semver/v3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// tool returns the path of something that `make test` installs.
func tool(t *testing.T, name string) string {
	t.Helper()
	dir := os.Getenv("AWSLBC_TOOLS")
	if dir == "" {
		home, err := os.UserHomeDir()
		require.NoError(t, err)
		dir = filepath.Join(home, ".cache", "awslbc-tools")
	}
	path := filepath.Join(dir, name)
	require.FileExists(t, path, "run `make test`, which installs it")
	return path
}

func upstream(t *testing.T, name string) string {
	text, err := os.ReadFile(tool(t, "controller-src/"+name))
	require.NoError(t, err)
	return string(text)
}

// statementsOf parses a document, and evens out what IAM ignores: the order in a list, and
// whether a single value is in one.
func statementsOf(t *testing.T, document string) []any {
	var parsed struct{ Statement []any }
	require.NoError(t, json.Unmarshal([]byte(document), &parsed))
	require.NotEmpty(t, parsed.Statement)
	for i, s := range parsed.Statement {
		parsed.Statement[i] = even(s)
	}
	return parsed.Statement
}

func even(value any) any {
	switch v := value.(type) {
	case map[string]any:
		for key := range v {
			v[key] = even(v[key])
		}
	case []any:
		if len(v) == 1 {
			return v[0]
		}
		slices.SortFunc(v, func(a, b any) int { return strings.Compare(a.(string), b.(string)) })
	}
	return value
}

func mustPolicy(t *testing.T, args PolicyArgs) string {
	t.Helper()
	text, _, err := Policy(args)
	require.NoError(t, err)
	return text
}

func TestTableIsForTheControllerUnderTest(t *testing.T) {
	var chart struct{ AppVersion string }
	require.NoError(t, yaml.Unmarshal([]byte(upstream(t, "helm/aws-load-balancer-controller/Chart.yaml")), &chart))
	assert.Equal(t, "v"+newest.String(), chart.AppVersion)
}

func TestPolicyEqualsTheControllersInEveryPartition(t *testing.T) {
	for _, partition := range partitions {
		suffix := strings.NewReplacer("aws-iso-", "_iso", "aws-", "_", "aws", "").Replace(partition)
		ours := mustPolicy(t, PolicyArgs{Partition: partition})
		if strings.HasPrefix(partition, "aws-iso") {
			ours = strings.NewReplacer(`,"`+elb+`DescribeListenerAttributes"`, "", `,"`+elb+`ModifyListenerAttributes"`, "").Replace(ours)
		}
		assert.ElementsMatch(t, statementsOf(t, upstream(t, "docs/install/iam_policy"+suffix+".json")), statementsOf(t, ours), partition)
	}
}

func TestISOPartitionsGetListenerAttributesOnceTheControllerUsesThemThere(t *testing.T) {
	require.NotContains(t, upstream(t, "pkg/deploy/elbv2/listener_manager.go"), "isIsolatedRegion")
	for _, partition := range []string{"aws-iso", "aws-iso-b", "aws-iso-e", "aws-iso-f"} {
		assert.NotContains(t, mustPolicy(t, PolicyArgs{ChartVersion: "3.2.1", Partition: partition}), "ListenerAttributes")
		for _, action := range []string{"DescribeListenerAttributes", "ModifyListenerAttributes"} {
			assert.Contains(t, mustPolicy(t, PolicyArgs{ChartVersion: "3.2.2", Partition: partition}), action)
		}
	}
}

func TestTheTaggingAPIGetsItsActionInEveryScope(t *testing.T) {
	for _, scope := range texts(scopes...) {
		assert.NotContains(t, mustPolicy(t, PolicyArgs{Scope: scope, ClusterName: "prod"}), "tag:GetResources")
		assert.Contains(t, mustPolicy(t, PolicyArgs{Scope: scope, ClusterName: "prod", ResourceGroupsTagging: true}), "tag:GetResources")
	}
}

func TestClusterScopeHasEveryActionAndTiesEachChangeToTheCluster(t *testing.T) {
	// actions returns all that are allowed, and those that some statement allows for any cluster.
	actions := func(scope string) (all, open []string) {
		n := needs{newest, "aws", scope, "prod", features{true, true, true}}
		for _, p := range n.parts() {
			for _, g := range p.grants {
				all = append(all, g.allow...)
				if text := n.permissions([]grant{g}); !strings.Contains(text, `prod"`) {
					open = append(open, g.allow...)
				}
			}
		}
		return slices.Compact(slices.Sorted(slices.Values(all))), slices.Compact(slices.Sorted(slices.Values(open)))
	}
	full, _ := actions(scopeFull)
	all, open := actions(scopeCluster)
	assert.Equal(t, full, all)
	changes := slices.DeleteFunc(open, regexp.MustCompile(`:(Describe|Get|List|Validate)`).MatchString)
	assert.ElementsMatch(t, prefixed(
		"iam:", "CreateServiceLinkedRole", ec2, "CreateSecurityGroup", elb, "SetWebAcl", "shield:", "CreateProtection DeleteProtection",
		"waf-regional:", "AssociateWebACL DisassociateWebACL", "wafv2:", "AssociateWebACL DisassociateWebACL",
		"route53:", "ChangeResourceRecordSets", "acm-pca:", "IssueCertificate",
	), changes, "docs/iam.md lists these")
}

func TestAddOnsEqualTheControllers(t *testing.T) {
	base := statementsOf(t, mustPolicy(t, PolicyArgs{}))
	for file, args := range map[string]PolicyArgs{
		"iam_policy_acm_certs.json":      {CertificateManagement: true},
		"aga_controller_iam_policy.json": {GlobalAccelerator: true},
	} {
		assert.Equal(t, slices.Concat(base, statementsOf(t, upstream(t, "docs/install/"+file))),
			statementsOf(t, mustPolicy(t, args)), file)
	}
}

func TestAnActionAppearsWithTheChartThatNeedsIt(t *testing.T) {
	for action, charts := range map[string][2]string{
		"ModifyListenerAttributes":                {"1.8.4", "1.9.0"},
		"GetSecurityGroupsForVpc":                 {"1.9.2", "1.10.0"},
		"ModifyCapacityReservation":               {"1.10.1", "1.11.0"},
		"SetRulePriorities":                       {"1.11.0", "v1.12.0"},
		"DescribeRouteTables":                     {"1.12.0", "1.13.0-rc.1"},
		"ValidateSecurityGroupQuotasForInterface": {"3.6.3", "3.7.1"},
	} {
		assert.NotContains(t, mustPolicy(t, PolicyArgs{ChartVersion: charts[0]}), action)
		assert.Contains(t, mustPolicy(t, PolicyArgs{ChartVersion: charts[1]}), action)
	}
	newest := mustPolicy(t, PolicyArgs{})
	for action := range addedIn {
		assert.Contains(t, newest, `"`+action+`"`)
	}
}

// everyPolicy returns each part of each scope, with the longest name that EKS gives a cluster.
func everyPolicy(controller *semver.Version, partition string) (documents []string) {
	for _, scope := range scopes {
		n := needs{controller, partition, scope, strings.Repeat("c", 100), features{true, true, true}}
		for _, p := range n.parts() {
			documents = append(documents, n.permissions(p.grants))
		}
	}
	return documents
}

func TestEveryPartFitsAManagedPolicyAndNamesItsPartition(t *testing.T) {
	for _, partition := range partitions {
		for _, text := range everyPolicy(newest, partition) {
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
		"v2.13.0": "1.13.x for controller 2.13",
	} {
		_, _, err := Policy(PolicyArgs{ChartVersion: version, Partition: "china"})
		assert.ErrorContains(t, err, want)
		assert.ErrorContains(t, err, `partition: "china" is not an AWS partition`)
	}
	_, _, err := Policy(PolicyArgs{Scope: of(scopeCluster)})
	assert.ErrorContains(t, err, "clusterName: is required")
	_, _, err = Policy(PolicyArgs{Scope: of("")})
	assert.ErrorContains(t, err, `scope: "" is not a scope`)
}

func TestFeaturesFollowTheControllersGates(t *testing.T) {
	with := func(set tree) features {
		for name := range set {
			require.Contains(t, upstream(t, "pkg/config/feature_gates.go"), `"`+name+`"`)
		}
		return featuresOf(gates(set))
	}
	assert.Zero(t, featuresOf(nil))
	assert.Zero(t, with(tree{"EnableCertificateManagement": "false", "GlobalAcceleratorController": false}))
	assert.Equal(t, features{certificates: true}, with(tree{"EnableCertificateManagement": true}))
	assert.Equal(t, features{accelerator: true}, with(tree{"GlobalAcceleratorController": "true"}))
	assert.Equal(t, features{taggingAPI: true}, with(tree{"EnableRGTAPI": prop.Secret{Value: true}}))
}
