// Package upstream tests the plugin's packages against what other projects publish: the chart, the
// controller and its policies, Helm, the Gateway API, botocore, moto and Pulumi. It needs no cluster.
package upstream

import (
	"context"
	"os"
	"testing"

	"github.com/pulumiawslbc/pulumi-awslbc/internal/testkit/ekstest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/eks"
)

// The CLI runs this binary as the plugin in TestClientGetsATokenThroughThePulumiCLI.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == "token" {
		os.Exit(eks.TokenCommand(context.Background(), os.Args[2:], os.Stdout, os.Stderr))
	}
	os.Exit(ekstest.RunOnLoopback(m))
}
