package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"

	"github.com/pulumi/pulumi/pkg/v3/codegen/schema"
)

// goModSeed holds the Go SDK's one requirement, and the Go version that it imposes.
const goModSeed = `module %s

go 1.26.6

require github.com/pulumi/pulumi/sdk/v3 v3.277.0
`

// goModule returns the Go SDK's go.mod and go.sum. They are tidied from the seed alone, so the SDK
// raises none of a user's dependencies beyond what Pulumi's own SDK does.
func goModule(ctx context.Context, spec schema.PackageSpec, sdk tree) (tree, error) {
	// The schema must not name this path. `pulumi package add` would take it for its own SDK, which has no folder go/.
	modulePath := path.Join(strings.TrimPrefix(spec.Repository, "https://"), sdkFolder)
	scratch, err := os.MkdirTemp("", "awslbc-codegen-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()

	if err := sdk.write(scratch); err != nil {
		return nil, err
	}
	dir := filepath.Join(scratch, sdkFolder)
	if err := os.WriteFile(filepath.Join(dir, "go.mod"), fmt.Appendf(nil, goModSeed, modulePath), 0o644); err != nil {
		return nil, err
	}
	tidy := exec.CommandContext(ctx, "go", "mod", "tidy")
	tidy.Dir = dir
	if output, err := tidy.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("go mod tidy on the Go SDK: %w\n%s", err, output)
	}

	module := tree{}
	for _, name := range []string{"go.mod", "go.sum"} {
		if module[path.Join(sdkFolder, name)], err = os.ReadFile(filepath.Join(dir, name)); err != nil {
			return nil, err
		}
	}
	return module, nil
}
