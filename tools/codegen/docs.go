package main

import (
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/pulumi/pulumi/pkg/v3/codegen/schema"
)

const referencePage = "docs/reference.md"

// generateDocs returns the reference and every other Markdown page, with fresh embedded programs.
func generateDocs(repo fs.FS, spec schema.PackageSpec) (tree, error) {
	names, err := sourceFiles(repo, ".")
	if err != nil {
		return nil, err
	}
	pages := tree{}
	for _, name := range names {
		if path.Ext(name) != ".md" || strings.HasPrefix(name, sdkFolder+"/") {
			continue
		}
		if pages[name], err = fs.ReadFile(repo, name); err != nil {
			return nil, err
		}
	}
	if pages[referencePage], err = reference(spec); err != nil {
		return nil, err
	}
	for name, page := range pages {
		fresh, err := embedPrograms(repo, string(page))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		pages[name] = []byte(fresh)
	}
	return pages, nil
}
