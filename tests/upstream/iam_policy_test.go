package upstream

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/iam"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
)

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

func mustPolicy(t *testing.T, args iam.PolicyArgs) string {
	t.Helper()
	text, _, err := iam.Policy(args)
	require.NoError(t, err)
	return text
}

func TestTableIsForTheControllerUnderTest(t *testing.T) {
	var metadata struct{ AppVersion string }
	require.NoError(t, yaml.Unmarshal([]byte(controllerFile(t, "helm/aws-load-balancer-controller/Chart.yaml")), &metadata))
	assert.Equal(t, "v"+lbc.Newest, metadata.AppVersion)
}

func TestPolicyEqualsTheControllersInEveryPartition(t *testing.T) {
	const elb = "elasticloadbalancing:"
	for _, partition := range lbc.Partitions {
		suffix := strings.NewReplacer("aws-iso-", "_iso", "aws-", "_", "aws", "").Replace(partition)
		ours := mustPolicy(t, iam.PolicyArgs{Partition: partition})
		ours = strings.Replace(ours, `,"wafv2:ListWebACLs"`, "", 1)
		if strings.HasPrefix(partition, "aws-iso") {
			ours = strings.NewReplacer(`,"`+elb+`DescribeListenerAttributes"`, "", `,"`+elb+`ModifyListenerAttributes"`, "").Replace(ours)
		}
		assert.ElementsMatch(t, statementsOf(t, controllerFile(t, "docs/install/iam_policy"+suffix+".json")), statementsOf(t, ours), partition)
	}
}

func TestAddOnsEqualTheControllers(t *testing.T) {
	base := statementsOf(t, mustPolicy(t, iam.PolicyArgs{}))
	for file, args := range map[string]iam.PolicyArgs{
		"iam_policy_acm_certs.json":      {CertificateManagement: true},
		"aga_controller_iam_policy.json": {GlobalAccelerator: true},
	} {
		assert.Equal(t, slices.Concat(base, statementsOf(t, controllerFile(t, "docs/install/"+file))),
			statementsOf(t, mustPolicy(t, args)), file)
	}
}

// That is why the policy adds two actions to the published ones there.
func TestTheControllerUsesListenerAttributesInISOPartitions(t *testing.T) {
	assert.NotContains(t, controllerFile(t, "pkg/deploy/elbv2/listener_manager.go"), "isIsolatedRegion")
}

// That is why the policy adds the action in every partition.
func TestTheControllerListsWebACLsToFindOneByName(t *testing.T) {
	assert.Contains(t, controllerFile(t, "pkg/ingress/model_builder.go"), "ListWebACLsWithContext")
	assert.Contains(t, mustPolicy(t, iam.PolicyArgs{}), `"wafv2:ListWebACLs"`)
}

func TestTheGatesThatShapeThePolicyAreTheControllers(t *testing.T) {
	for _, name := range []string{lbc.GateCertificates, lbc.GateAccelerators, lbc.GateTaggingAPI} {
		assert.Contains(t, controllerFile(t, "pkg/config/feature_gates.go"), `"`+name+`"`)
	}
}
