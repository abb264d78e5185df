package chart

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	helmchart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/values"
)

// CRDs returns fresh copies of the definitions in the chart's crds folder, sorted by name.
func (c *Chart) CRDs() []map[string]any {
	copies := make([]map[string]any, len(c.crds))
	for i, crd := range c.crds {
		copies[i] = values.Copy(crd)
	}
	return copies
}

func parseCRDs(helm *helmchart.Chart) ([]map[string]any, error) {
	// Sorted, so that a folder and its archive agree on which of two definitions comes first.
	files := helm.CRDObjects()
	slices.SortFunc(files, func(a, b helmchart.CRD) int { return strings.Compare(a.Filename, b.Filename) })

	byName := map[string]map[string]any{}
	for _, file := range files {
		if strings.HasPrefix(path.Base(file.Name), "kustomization.") {
			continue
		}
		objects, err := parseObjects(string(file.File.Data))
		if err != nil {
			return nil, fmt.Errorf("%s, %w", file.Name, err)
		}
		for _, object := range objects {
			name := textAt(object, "metadata", "name")
			// The first of a name wins, as when Helm creates them and passes over one that exists.
			if object["kind"] == "CustomResourceDefinition" && byName[name] == nil {
				byName[name] = object
			}
		}
	}
	crds := make([]map[string]any, 0, len(byName))
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		crds = append(crds, byName[name])
	}
	return crds, nil
}
