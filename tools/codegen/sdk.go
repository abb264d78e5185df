package main

import (
	"context"
	"fmt"
	"maps"
	"path"

	gogen "github.com/pulumi/pulumi/pkg/v3/codegen/go"
	"github.com/pulumi/pulumi/pkg/v3/codegen/nodejs"
	"github.com/pulumi/pulumi/pkg/v3/codegen/python"
	"github.com/pulumi/pulumi/pkg/v3/codegen/schema"
)

// tool is the name in each generated file's header.
const tool = "tools/codegen"

var languages = map[string]func(*schema.Package) (map[string][]byte, error){
	"go": func(pkg *schema.Package) (map[string][]byte, error) {
		return gogen.GeneratePackage(tool, pkg, nil)
	},
	"nodejs": func(pkg *schema.Package) (map[string][]byte, error) {
		files, err := nodejs.GeneratePackage(tool, pkg, nil, nil, false, nil)
		if err != nil {
			return nil, err
		}
		// Every resource in the schema is a component.
		return files, repeatProviders(files, len(pkg.Resources))
	},
	"python": func(pkg *schema.Package) (map[string][]byte, error) {
		return python.GeneratePackage(tool, pkg, nil, nil)
	},
}

func generateSDKs(ctx context.Context, spec schema.PackageSpec) (tree, error) {
	sdk := tree{}
	for language, generate := range languages {
		// The generators modify the package, so each gets its own.
		pkg, err := bind(spec)
		if err != nil {
			return nil, err
		}
		files, err := generate(pkg)
		if err != nil {
			return nil, fmt.Errorf("generate the %s SDK: %w", language, err)
		}
		// npm shows this file, and pip refuses to build without it.
		files["README.md"] = fmt.Appendf(nil, "# %s\n\n%s\n\nThis SDK is generated. The documentation is at <%s>.\n",
			spec.DisplayName, spec.Description, spec.Homepage)
		for name, content := range files {
			sdk[path.Join(sdkFolder, language, name)] = content
		}
	}
	module, err := goModule(ctx, spec, sdk)
	if err != nil {
		return nil, err
	}
	maps.Copy(sdk, module)
	return sdk, nil
}
