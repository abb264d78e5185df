package upstream

import (
	"os"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/asset"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/controller/gate"

	"github.com/pulumiawslbc/pulumi-awslbc/internal/testkit/kubetest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/controller"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/credential"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// echo is an engine that gives each resource its inputs as outputs, and a made-up key.
type echo struct{}

func (echo) NewResource(args pulumi.MockResourceArgs) (string, resource.PropertyMap, error) {
	outputs := args.Inputs.Copy()
	outputs["privateKeyPem"] = resource.NewProperty("made-up")
	// At the preview of a first install, no resource has an ID yet.
	return "", outputs, nil
}

func (echo) Call(pulumi.MockCallArgs) (resource.PropertyMap, error) { return nil, nil }

func TestTheChartsOwnValuesFileIsAccepted(t *testing.T) {
	logged := &kubetest.Log{}
	construct := func(ctx *pulumi.Context) error {
		_, err := controller.New(ctx, controller.Request{
			Registry: &gate.Registry{},
			URN:      "urn:pulumi:stack::project::awslbc:index:Controller::lbc",
			Inputs: tree{
				"clusterName":    "demo",
				"chart":          tree{"path": chartDir(t)},
				"valueYamlFiles": []any{&asset.Asset{Path: tool(t, "chart/values.yaml")}},
			},
			Options: pulumi.Composite(),
			Log:     logged,
		})
		return err
	}
	preview := func(info *pulumi.RunInfo) { info.DryRun = true }
	require.NoError(t, pulumi.RunErr(construct, pulumi.WithMocks("project", "stack", echo{}), preview))
	assert.Empty(t, logged.Warnings)
}

func TestNothingInTheChartsOwnValuesIsTakenForACredential(t *testing.T) {
	file, err := os.ReadFile(tool(t, "chart/values.yaml"))
	require.NoError(t, err)
	given := credential.Mark(parseValues(t, string(file)))
	assert.False(t, prop.Has[prop.Secret](given))

	given["clusterName"] = "demo"
	credential.Learn(given)
	for _, child := range rendered(t, request(t, given)).Children {
		assert.Empty(t, credential.In(child.Object, nil), child.Ref)
	}
}
