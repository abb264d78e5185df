package chart

import (
	"fmt"
	"path"
	"slices"
	"strings"

	helmchart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/values"
)

// CRDs returns fresh copies of the definitions in the chart's crds folder, sorted by name. The first
// call parses them, which takes longer than loading and rendering the rest of the chart.
func (c *Chart) CRDs() (copies []map[string]any, err error) {
	crds, err := c.crds()
	for _, crd := range crds {
		copies = append(copies, values.Copy(crd))
	}
	return copies, err
}

func (c *Chart) parseCRDs() (crds []map[string]any, err error) {
	// The files are sorted so that a folder and its archive agree on which of two definitions comes first.
	files := c.helm.CRDObjects()
	slices.SortFunc(files, func(a, b helmchart.CRD) int { return strings.Compare(a.Filename, b.Filename) })
	for i, file := range files {
		if strings.HasPrefix(path.Base(file.Name), "kustomization.") {
			continue
		}
		objects, err := ParseObjects(string(file.File.Data))
		if err != nil {
			return nil, fmt.Errorf("file %d in the crds folder of chart %s (%s) is broken: %w", i+1, c.Version(), file.Name, err)
		}
		crds = append(crds, slices.DeleteFunc(objects, func(o map[string]any) bool { return o["kind"] != "CustomResourceDefinition" })...)
	}
	byName := func(a, b map[string]any) int {
		return strings.Compare(textAt(a, "metadata", "name"), textAt(b, "metadata", "name"))
	}
	// Of two definitions with the same name the first wins, as in Helm, which skips a CRD that exists.
	slices.SortStableFunc(crds, byName)
	return slices.CompactFunc(crds, func(a, b map[string]any) bool { return byName(a, b) == 0 }), nil
}
