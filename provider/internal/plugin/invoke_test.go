package plugin

import (
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/sig"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

func invoke(t *testing.T, name string, args map[string]any) (map[string]any, []*pulumirpc.CheckFailure) {
	encoded, err := structpb.NewStruct(args)
	require.NoError(t, err)
	response, err := (&server{canceled: t.Context()}).Invoke(t.Context(), &pulumirpc.InvokeRequest{Tok: "awslbc:index:" + name, Args: encoded})
	require.NoError(t, err)
	result, err := tree(response.GetReturn())
	require.NoError(t, err)
	return result, response.GetFailures()
}

func TestGetIamPolicyDefaultsToThePinnedChart(t *testing.T) {
	pinned, _ := invoke(t, "getIamPolicy", map[string]any{"chartVersion": lbc.NewestChart, "partition": "aws-cn"})
	result, _ := invoke(t, "getIamPolicy", map[string]any{"partition": "aws-cn"})
	assert.Contains(t, result["policy"], "arn:aws-cn:")
	assert.Equal(t, pinned, result)
}

func TestAFunctionOfAnUnknownIsUnknown(t *testing.T) {
	result, _ := invoke(t, "getKubeconfig", map[string]any{"clusterName": sig.UnknownStringValue})
	assert.Equal(t, map[string]any{"kubeconfig": prop.Unknown{}}, result)
}

func TestAFunctionReportsEveryBadArgument(t *testing.T) {
	_, failures := invoke(t, "getKubeconfig", map[string]any{"clusterName": "https://A1B2.gr7.us-east-1.eks.amazonaws.com", "region": "us-east-1a"})
	require.Len(t, failures, 2)
	assert.Equal(t, []string{"clusterName", "region"}, []string{failures[0].GetProperty(), failures[1].GetProperty()})
}
