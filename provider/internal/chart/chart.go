// Package chart reads and renders the aws-load-balancer-controller chart.
package chart

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"log"
	"slices"
	"sync"

	"github.com/Masterminds/semver/v3"
	"helm.sh/helm/v4/pkg/chart/common"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
)

// Chart is a loaded chart. It is safe for concurrent use.
type Chart struct {
	helm *helmchart.Chart
	crds func() ([]map[string]any, error)
}

// Version returns the chart's version.
func (c *Chart) Version() string { return c.helm.Metadata.Version }

// AppVersion returns the controller's version as the chart spells it, such as "v3.8.0".
func (c *Chart) AppVersion() string { return c.helm.Metadata.AppVersion }

// Defaults returns the chart's values.yaml, which callers must not change. As in Helm, all its
// numbers are float64.
func (c *Chart) Defaults() map[string]any { return c.helm.Values }

// Helm returns the chart as Helm holds it, which callers must not change.
func (c *Chart) Helm() *helmchart.Chart { return c.helm }

// Open reads a folder or a .tgz. An error's text is meant to follow the path, as in "PATH is not a valid Helm chart".
func Open(path string) (*Chart, error) {
	muteHelm()
	return accept(loader.Load(path))
}

// Unpack is Open for the content of a .tgz.
func Unpack(archive []byte) (*Chart, error) {
	muteHelm()
	return accept(loader.LoadArchive(bytes.NewReader(archive)))
}

// muteHelm silences the standard logger, which only Helm uses here. Helm has no other switch for
// its warnings, which quote values, and Pulumi shows whatever a plugin prints.
func muteHelm() { log.SetOutput(io.Discard) }

// accept checks that what Helm has loaded is a chart that awslbc can install. It judges by the
// templates, since a fork may have its own name and version numbers.
func accept(helm *helmchart.Chart, err error) (*Chart, error) {
	if err != nil {
		return nil, fmt.Errorf("is not a valid Helm chart (%w); a chart is a folder with a Chart.yaml, or the .tgz "+
			"that `helm package` makes of it", err)
	}
	c := &Chart{helm: helm}
	c.crds = sync.OnceValues(c.parseCRDs)

	installsController := c.mentions(lbc.ELBGroup) && c.mentions("WebhookConfiguration")
	switch {
	case c.tooOld() && (installsController || helm.Name() == Name):
		return nil, fmt.Errorf("holds chart %s (controller %s), which is too old; use chart %s or later, such as %s",
			c.Version(), c.AppVersion(), OldestVersion, DefaultVersion)
	case !installsController:
		return nil, fmt.Errorf("holds the chart %q, whose templates do not install the AWS Load Balancer "+
			"Controller; use the %s chart or a fork of it", helm.Name(), Name)
	case !c.mentions("webhookTLS"):
		return nil, errors.New("holds a chart without the webhookTLS value, through which the certificate is " +
			"set; use chart " + OldestVersion + " or later, or a fork that keeps that value")
	}
	// `helm install` refuses this too, while a render would silently leave the subchart out.
	for _, wanted := range helm.Metadata.Dependencies {
		if !slices.ContainsFunc(helm.Dependencies(), func(c *helmchart.Chart) bool { return c.Name() == wanted.Name }) {
			return nil, fmt.Errorf("lacks its subchart %q; run `helm dependency build` in the chart's folder", wanted.Name)
		}
	}
	return c, nil
}

func (c *Chart) tooOld() bool {
	// The controller's releases start at 2.0, so a lower appVersion is a fork's own numbering.
	if app := lbc.ParseVersion(c.AppVersion()); app.Known() && !app.Before("2.0.0") {
		return app.Before(lbc.Oldest)
	}
	version, err := semver.NewVersion(c.Version())
	return err == nil && c.helm.Name() == Name && OlderThan(version, OldestVersion)
}

func (c *Chart) mentions(text string) bool {
	return slices.ContainsFunc(c.helm.Templates, func(template *common.File) bool {
		return bytes.Contains(template.Data, []byte(text))
	})
}
