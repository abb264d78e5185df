package install

import (
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/stretchr/testify/assert"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

func TestAChartsChildIsLookedForBesideTheComponentAndAtTheTop(t *testing.T) {
	const stack = "urn:pulumi:prod::infra::"
	assert.Subset(t, ChartURNs(stack+"my:index:Platform$awslbc:index:Controller::lbc", "edge-lbc", "kubernetes:core/v1:Service", manifest.CoreRef("Service", "ns", "webhook")),
		[]resource.URN{
			stack + "my:index:Platform$kubernetes:helm.sh/v4:Chart$kubernetes:core/v1:Service::lbc:ns/webhook",
			stack + "kubernetes:helm.sh/v4:Chart$kubernetes:core/v1:Service::edge-lbc:ns/webhook",
			stack + "kubernetes:helm.sh/v3:Chart$kubernetes:core/v1:Service::ns/webhook",
			stack + "kubernetes:helm.sh/v3:Chart$kubernetes:core/v1:Service::edge-ns/webhook",
		})
}
