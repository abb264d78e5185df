package chart

import (
	"fmt"
	"path"
	"slices"
	"strings"

	helmchart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/values"
)

// CRDFiles returns the files in the chart's crds folder unparsed. Callers must not change them.
func (c *Chart) CRDFiles() (files [][]byte) {
	// Sorted, so that a folder and its archive agree on which of two definitions comes first.
	found := c.helm.CRDObjects()
	slices.SortFunc(found, func(a, b helmchart.CRD) int { return strings.Compare(a.Filename, b.Filename) })
	for _, crd := range found {
		if !strings.HasPrefix(path.Base(crd.Name), "kustomization.") {
			files = append(files, crd.File.Data)
		}
	}
	return files
}

// CRDs returns fresh copies of the definitions in CRDFiles, sorted by name. The first call parses
// them, which takes longer than loading and rendering the rest of the chart.
func (c *Chart) CRDs() (copies []map[string]any, err error) {
	crds, err := c.crds()
	for _, crd := range crds {
		copies = append(copies, values.Copy(crd))
	}
	return copies, err
}

func (c *Chart) parseCRDs() (crds []map[string]any, err error) {
	for i, file := range c.CRDFiles() {
		objects, err := ParseObjects(string(file))
		if err != nil {
			return nil, fmt.Errorf("file %d in the crds folder of chart %s is broken: %w", i+1, c.Version(), err)
		}
		crds = append(crds, slices.DeleteFunc(objects, func(o map[string]any) bool { return o["kind"] != "CustomResourceDefinition" })...)
	}
	byName := func(a, b map[string]any) int {
		return strings.Compare(textAt(a, "metadata", "name"), textAt(b, "metadata", "name"))
	}
	// The first of a name wins, as when Helm creates them and passes over one that exists.
	slices.SortStableFunc(crds, byName)
	return slices.CompactFunc(crds, func(a, b map[string]any) bool { return byName(a, b) == 0 }), nil
}
