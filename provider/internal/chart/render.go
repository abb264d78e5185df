package chart

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	commonutil "helm.sh/helm/v4/pkg/chart/common/util"
	"helm.sh/helm/v4/pkg/chart/loader/archive"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/engine"
)

// kubeVersion is the oldest Kubernetes supported. It is fixed so that a render needs no cluster.
var kubeVersion = common.KubeVersion{Version: "v1.30.0", Major: "1", Minor: "30"}

// Release is the Helm release that the templates see.
type Release struct{ Name, Namespace string }

// Render returns the objects in the chart's templates, without its CRDs and tests, ordered by
// template name and then by position. A nil in values removes the chart's default.
//
// An error from a template can quote a value, so the caller must hide the secret ones.
func (c *Chart) Render(release Release, values map[string]any) ([]map[string]any, error) {
	texts, err := c.execute(release, values)
	if err != nil {
		return nil, fmt.Errorf("rendering chart %s: %w", c.Version(), err)
	}
	var objects []map[string]any
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		if path.Base(name) == "NOTES.txt" {
			continue
		}
		parsed, err := ParseObjects(texts[name])
		if err != nil {
			return nil, fmt.Errorf("rendering chart %s: with these values, %s gives invalid YAML (%w); "+
				"check the types of the values that it reads, and any quotes or line breaks in them",
				c.Version(), name, err)
		}
		objects = append(objects, slices.DeleteFunc(parsed, isTest)...)
	}
	return objects, nil
}

func (c *Chart) execute(release Release, values map[string]any) (map[string]string, error) {
	muteHelm()
	helm, err := c.withSubcharts(values)
	if err != nil {
		return nil, err
	}
	capabilities := common.DefaultCapabilities.Copy()
	capabilities.KubeVersion = kubeVersion
	options := common.ReleaseOptions{Name: release.Name, Namespace: release.Namespace, Revision: 1, IsInstall: true}
	scope, err := commonutil.ToRenderValues(helm, values, options, capabilities)
	if err != nil {
		return nil, err
	}
	// The context serves only `lookup`, which is off without a cluster.
	return engine.Engine{}.RenderWithContext(context.Background(), helm, scope)
}

// withSubcharts returns the chart with a fork's subcharts switched on or off by the values. Helm
// changes the chart that it is given, so it is given a copy.
func (c *Chart) withSubcharts(values map[string]any) (*helmchart.Chart, error) {
	if len(c.helm.Dependencies()) == 0 {
		return c.helm, nil
	}
	var files []*archive.BufferedFile
	for _, file := range c.helm.Raw {
		files = append(files, &archive.BufferedFile{Name: file.Name, Data: file.Data})
	}
	helm, err := loader.LoadFiles(files)
	if err != nil {
		return nil, err
	}
	return helm, chartutil.ProcessDependencies(helm, values)
}

func isTest(object map[string]any) bool {
	for hook := range strings.SplitSeq(textAt(object, "metadata", "annotations", "helm.sh/hook"), ",") {
		if hook = strings.ToLower(strings.TrimSpace(hook)); hook == "test" || hook == "test-success" {
			return true
		}
	}
	return false
}
