package plugin

import (
	"context"
	"fmt"
	"io"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/diag"
	"github.com/pulumi/pulumi/sdk/v3/go/common/diag/colors"
	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/plugin/version"
)

// checkInstalled looks for the plugin as `pulumi plugin run` does, through which a kubeconfig gets its tokens.
func checkInstalled(ctx context.Context) error {
	silent := diag.DefaultSink(io.Discard, io.Discard, diag.FormatOptions{Color: colors.Never})
	if _, err := workspace.GetPluginPath(ctx, silent, workspace.PluginDescriptor{Name: packageName, Kind: apitype.ResourcePlugin}, nil); err == nil {
		return nil
	}
	return fmt.Errorf(`getKubeconfig: the kubeconfig gets its tokens from a plugin named awslbc, and Pulumi knows this plugin only by `+
		`its git URL or its path. Install it under that name too, on each machine that runs this stack:
  go install github.com/pulumiawslbc/pulumi-awslbc/provider/cmd/pulumi-resource-awslbc@main
  pulumi plugin install resource awslbc v%s --file "$(go env GOPATH)/bin/pulumi-resource-awslbc"
Or use a kubeconfig that calls the aws CLI, such as that of pulumi-eks`, version.Get())
}
