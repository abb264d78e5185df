package kube_test

import (
	"encoding/json"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/internal/testkit/kubetest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// recordBody returns a client whose server decodes the body of each request into body.
func recordBody(t *testing.T, body *manifest.Object) *kube.Client {
	c, _ := kubetest.Connect(t, kube.Connect, func(_ http.ResponseWriter, r *http.Request) {
		assert.NoError(t, json.NewDecoder(r.Body).Decode(body))
	})
	return c
}

func TestADeploymentIsDeletedByItsUIDAndAfterItsPods(t *testing.T) {
	var options manifest.Object
	require.NoError(t, recordBody(t, &options).Delete(t.Context(), manifest.Names{Namespace: "lb", Deployment: "d"}.DeploymentRef(), "uid"))
	assert.Equal(t, "uid", options.Text("preconditions", "uid"))
	assert.Equal(t, "Foreground", options.Text("propagationPolicy"))
}

func TestAnObjectsOwnLabelsWinOverTheClients(t *testing.T) {
	var sent, o manifest.Object = nil, manifest.Object{}
	o.Set("mine", "metadata", "labels", "team")
	c := recordBody(t, &sent)
	c.Labels = map[string]string{"team": "default", "cost": "1"}
	require.NoError(t, c.Apply(t.Context(), secrets.Named("lb", "s"), o))
	assert.Equal(t, map[string]any{"team": "mine", "cost": "1"}, sent.At("metadata", "labels"))
	assert.Nil(t, o.At("metadata", "labels", "cost"), "the caller's object is left as it was")
}
