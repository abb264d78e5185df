package plugin

import (
	"errors"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/util/rpcutil/rpcerror"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/structpb"
)

func TestAFunctionShowsNoCredentialThatItWasGiven(t *testing.T) {
	args, err := structpb.NewStruct(map[string]any{
		"clusterName": "-----BEGIN PRIVATE KEY-----\nhunter2\n-----END PRIVATE KEY-----", "endpoint": "http://me:hunter2@example.com",
	})
	require.NoError(t, err)
	response, err := edge{&server{canceled: t.Context()}}.Invoke(t.Context(), &pulumirpc.InvokeRequest{Tok: "awslbc:index:getKubeconfig", Args: args})
	require.NoError(t, err)
	require.Len(t, response.GetFailures(), 2)
	assert.NotContains(t, response.String(), "hunter2")
}

func TestTheFailureThatStateKeepsHasNoCredential(t *testing.T) {
	_, err := outgoing[pulumirpc.CreateResponse](nil, unfinished{error: errors.New("dial http://me:hunter2@proxy: refused"), id: "gate"})
	sent := rpcerror.Convert(err)
	require.Len(t, sent.Details(), 1)
	recorded := sent.Details()[0].(*pulumirpc.ErrorResourceInitFailed)
	assert.Equal(t, "gate", recorded.GetId())
	assert.Equal(t, []string{"dial http://[secret]@proxy: refused"}, recorded.GetReasons())
	assert.Equal(t, recorded.GetReasons()[0], sent.Message())
}
