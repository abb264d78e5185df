package controller

import (
	"io"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pulumiawslbc/pulumi-awslbc/internal/testkit/kubetest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/iam"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

func TestAClusterIsTakenForAnotherOnlyIfItsAddressAndItsCADiffer(t *testing.T) {
	const eks = "https://A1B2.gr7.us-east-2.eks.amazonaws.com"
	for name, want := range map[string]struct {
		named iam.Cluster
		warns bool
	}{
		"another cluster":            {iam.Cluster{Region: "us-east-2", Endpoint: eks, CA: "theirs"}, true},
		"one with no CA to go by":    {iam.Cluster{Region: "us-east-2", Endpoint: eks}, true},
		"the same address":           {iam.Cluster{Region: "us-east-2", Endpoint: "https://127.0.0.1", CA: "theirs"}, false},
		"the same, through a tunnel": {iam.Cluster{Region: "us-east-2", Endpoint: eks, CA: "ours\n"}, false},
		"a provider that is abroad":  {iam.Cluster{Region: "eu-west-1", Endpoint: eks, CA: "theirs"}, false},
		"no description":             {iam.Cluster{Region: "us-east-2"}, false},
	} {
		c, log := kubetest.Connect(t, kube.Connect, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, `{"data": {"ca.crt": "ours"}}`) })
		warnOfAnotherCluster(t.Context(), c, want.named, iam.Site{Region: prop.Of("us-east-2")})
		assert.Equal(t, want.warns, len(log.Warnings) > 0, name)
	}
}
