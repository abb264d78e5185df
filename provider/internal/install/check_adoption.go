package install

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/Masterminds/semver/v3"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// withInputs returns the refusal to write over another's objects or, failing that, to run beside another
// controller. It adds the inputs with which the cluster's controller can be adopted.
func withInputs(ofOwners, ofNeighbours error, req Request, cluster Snapshot) error {
	refusal, stranger := cmp.Or(ofOwners, ofNeighbours), cluster.Stranger
	if stranger != nil && ofOwners == nil && req.Adopt {
		refusal = fmt.Errorf("adopt: the cluster has no %s to take over", req.Install.DeploymentRef())
	}
	if stranger == nil || refusal == nil {
		return refusal
	}
	return errors.Join(refusal, fmt.Errorf("to take over the cluster's controller, %s, set these inputs:\n  adopt: true\n  %s",
		stranger.Ref, strings.Join(stranger.Inputs, "\n  ")))
}

// checkHelm refuses to adopt a release that cannot be disarmed.
func (s situation) checkHelm() error {
	if !s.Adopt || !s.runsForeignPods() || !s.cluster.Helm.InConfigMaps {
		return nil
	}
	return errors.New("adopt: Helm keeps this release in ConfigMaps, where awslbc cannot stop an uninstall. " +
		"Make its owner forget it without one, delete those ConfigMaps, and run `up` again; see " + migrationDocs)
}

// StopsGently reports whether a Deployment's pods go on serving for a while after they are deleted.
func StopsGently(d *appsv1.Deployment) bool {
	hooks := manifest.PodContainer(d.Spec.Template.Spec).Lifecycle
	return hooks != nil && hooks.PreStop != nil
}

// checkScale refuses to adopt and scale down at once: the surplus pods would stop with no preStop
// sleep, before any new pod could take their requests.
func checkScale(req Request, cluster Snapshot) error {
	running := cluster.Running
	if !req.Adopt || running == nil || manifest.Ours(running) || StopsGently(running) ||
		req.Replicas == 0 || req.Replicas >= int64(*running.Spec.Replicas) {
		return nil
	}
	return fmt.Errorf("replicaCount: the running controller has %d replicas, and stopping some of those old pods would refuse requests. "+
		"Adopt it with `replicaCount: %[1]d`, and lower that in the next `up`", *running.Spec.Replicas)
}

// Versions says which chart the inputs give, and whether they name a version or leave it to a default.
type Versions struct {
	Chart      string `json:"chart"`
	ChartAsked bool   `json:"chartAsked,omitempty"`
	TagAsked   bool   `json:"tagAsked,omitempty"`
}

// checkAdoptedVersion refuses an adoption that would change the chart or the controller unasked.
func (s situation) checkAdoptedVersion() error {
	req, running, asked := s.Request, s.cluster.Running, s.Versions
	if !req.Adopt || running == nil || manifest.Ours(running) && s.foreign()[req.Install.DeploymentRef()] == nil {
		return nil
	}
	runningChart, controller := chart.VersionIn(running.Labels[manifest.LabelChart]), VersionOf(running)
	nextChart, _, _ := strings.Cut(asked.Chart, "+")
	sameChart, sameController := runningChart == nextChart, controller == req.Settings.Version

	switch {
	case asked.ChartAsked && !sameChart:
		return nil
	case runningChart != "" && !sameChart:
		return fmt.Errorf("chart.version: the running controller is of chart %s, and adopting it with no version would change it and its "+
			"CRDs to the default, %s. %s", runningChart, nextChart, pinAdvice(runningChart, nextChart))
	case sameController || asked.TagAsked:
		return nil
	}
	image := manifest.PodContainer(running.Spec.Template.Spec).Image
	if sameChart {
		return fmt.Errorf("image.tag: the running controller has the image %s, and adopting it would change that to chart %s's own "+
			"version, %s. Set image.tag to the running tag to keep it, or to \"v%[3]s\" to change it", image, nextChart, req.Controller)
	}
	return fmt.Errorf("chart.version: the running controller has the image %s, and adopting it with no version would change it to "+
		"the default, %s. Set chart.version to that image's chart to keep it, or to %[2]q to change it", image, nextChart)
}

func pinAdvice(running, next string) string {
	if version, err := semver.NewVersion(running); err != nil || chart.OlderThan(version, chart.OldestVersion) {
		return fmt.Sprintf("awslbc needs chart %s or later, so set `chart: { version: %q }`, or another such version, to upgrade it",
			chart.OldestVersion, next)
	}
	return fmt.Sprintf("Set `chart: { version: %q }` to keep it, or %q to change it in the same step", running, next)
}
