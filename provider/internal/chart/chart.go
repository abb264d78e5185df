// Package chart finds, downloads, caches and renders the aws-load-balancer-controller chart.
package chart

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/Masterminds/semver/v3"
	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/loader/archive"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
)

const (
	// DefaultVersion is the chart version installed when none is given.
	DefaultVersion = "3.7.1"
	// OldestVersion is the oldest chart version supported.
	OldestVersion = "1.7.0"
	// DefaultRepository is where AWS publishes the chart.
	DefaultRepository = "https://aws.github.io/eks-charts"

	chartName = "aws-load-balancer-controller"
	// oldestController is the appVersion of OldestVersion.
	oldestController = "2.7.0"
)

// Chart is a loaded chart. It is safe for concurrent use.
type Chart struct {
	files []*archive.BufferedFile
	helm  *helmchart.Chart
	crds  []map[string]any
	read  *key
}

// Version returns the chart's version.
func (c *Chart) Version() string { return c.helm.Metadata.Version }

// AppVersion returns the controller's version as the chart spells it, such as "v3.7.1".
func (c *Chart) AppVersion() string { return c.helm.Metadata.AppVersion }

// Defaults returns the chart's values.yaml, which callers must not change. As in Helm, all its
// numbers are float64.
func (c *Chart) Defaults() map[string]any { return c.helm.Values }

// newChart's errors complete a sentence whose subject is the folder or archive.
func newChart(files []*archive.BufferedFile) (*Chart, error) {
	if err := checkUnpackedSize(files, new(int)); err != nil {
		return nil, err
	}
	defer muteHelm()()
	helm, err := loader.LoadFiles(files)
	if err != nil {
		return nil, fmt.Errorf("is not a valid Helm chart: %w", err)
	}
	c := &Chart{files: files, helm: helm}
	if err := c.checkSupported(); err != nil {
		return nil, err
	}
	if err := checkSubcharts(helm); err != nil {
		return nil, err
	}
	if c.read, err = keysRead(helm); err != nil {
		return nil, fmt.Errorf("has a broken template: %w", err)
	}
	if c.crds, err = parseCRDs(helm); err != nil {
		return nil, fmt.Errorf("has a broken CRD: %w", err)
	}
	return c, nil
}

// checkSupported goes by content, since a fork may have its own name and version numbers.
func (c *Chart) checkSupported() error {
	installsController := c.mentions("elbv2.k8s.aws") && c.mentions("WebhookConfiguration")
	switch {
	case c.tooOld() && (installsController || c.helm.Name() == chartName):
		return fmt.Errorf("holds chart %s (controller %s), which is too old; use chart %s or later, such as %s",
			c.Version(), c.AppVersion(), OldestVersion, DefaultVersion)
	case !installsController:
		return fmt.Errorf("holds the chart %q, whose templates do not install the AWS Load Balancer "+
			"Controller; use the %s chart or a fork of it", c.helm.Name(), chartName)
	case !c.mentions("webhookTLS"):
		return errors.New("holds a chart without the webhookTLS value, through which the certificate is " +
			"set; use chart " + OldestVersion + " or later, or a fork that keeps that value")
	}
	return nil
}

func (c *Chart) tooOld() bool {
	// The controller's releases start at 2.0, so a lower appVersion is a fork's own numbering.
	if app, err := semver.NewVersion(c.AppVersion()); err == nil && app.Major() >= 2 {
		return olderThan(app, oldestController)
	}
	version, err := semver.NewVersion(c.Version())
	return err == nil && c.helm.Name() == chartName && olderThan(version, OldestVersion)
}

func (c *Chart) mentions(text string) bool {
	return slices.ContainsFunc(c.helm.Templates, func(template *common.File) bool {
		return bytes.Contains(template.Data, []byte(text))
	})
}

// checkSubcharts refuses what `helm install` does, since a render would leave them out in silence.
func checkSubcharts(helm *helmchart.Chart) error {
	for _, wanted := range helm.Metadata.Dependencies {
		if !slices.ContainsFunc(helm.Dependencies(), func(c *helmchart.Chart) bool { return c.Name() == wanted.Name }) {
			return fmt.Errorf("lacks its subchart %q; run `helm dependency build` in the chart's folder", wanted.Name)
		}
	}
	return nil
}
