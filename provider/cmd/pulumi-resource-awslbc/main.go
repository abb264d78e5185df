// Command pulumi-resource-awslbc is the awslbc plugin. Run as `token`, it prints an EKS token for a
// kubeconfig from getKubeconfig.
package main

import (
	"context"
	"fmt"
	"os"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/eks"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/plugin"
)

func main() {
	if len(os.Args) > 1 && os.Args[1] == "token" {
		os.Exit(eks.TokenCommand(context.Background(), os.Args[2:], os.Stdout, os.Stderr))
	}
	if err := plugin.Serve(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
