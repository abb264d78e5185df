package cluster

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCertManagerIssuesAndInjectsTheWebhookCertificate(t *testing.T) {
	t.Parallel()
	f := newFixture(t, Options{})
	require.NoError(t, f.StartCertManager(t.Context()))
	f.install(location, "--set=enableCertManager=true")
	f.awaitRollout()
	f.awaitMutation()

	managers := f.kubectl("get", "mutatingwebhookconfigurations", "--output=jsonpath={..managedFields[*].manager}")
	assert.Contains(t, managers, "cert-manager-cainjector")

	f.must("apiVersion: cert-manager.io/v1\nkind: ClusterIssuer\nmetadata: {name: own}\nspec: {selfSigned: {}}",
		"kubectl", "create", "--filename=-")
	f.kubectl("wait", "clusterissuer/own", "--for=condition=Ready", "--timeout=2m")
}
