package kube_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/internal/testkit/kubetest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
)

// fakeCluster returns a client whose requests go to handler, and the client's log.
func fakeCluster(t *testing.T, handler http.HandlerFunc) (*kube.Client, *kubetest.Log) {
	t.Helper()
	log := &kubetest.Log{}
	client, err := kube.Connect(kube.Target{Kubeconfig: kubetest.Serve(t, handler)}, false, log)
	require.NoError(t, err)
	return client, log
}
