package preflight

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/Masterminds/semver/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/adopt"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/settings"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// Stranger is the cluster's one controller, if something other than awslbc installed it.
type Stranger struct {
	Ref manifest.Ref
	// Inputs give its objects their present names.
	Inputs []string
}

func findStranger(ctx context.Context, c *kube.Client) (*Stranger, error) {
	var found []manifest.Object
	err := kube.Each(ctx, c, manifest.Names{}.DeploymentRef(), kube.Selector{Labels: manifest.LabelChart}, func(o *manifest.Object) {
		if manifest.Container(*o) != nil && chart.Labelled(o.Text("metadata", "labels", manifest.LabelChart)) {
			found = append(found, *o)
		}
	})
	if err != nil || len(found) != 1 || found[0].Annotation(manifest.AnnotationFieldManager) == manifest.FieldManager {
		return nil, err
	}
	ref := manifest.Names{Namespace: found[0].Ref().Namespace, Deployment: found[0].Ref().Name}.DeploymentRef()
	running, err := Running(ctx, c, ref)
	if running.Deployment == nil {
		return nil, err
	}
	return &Stranger{ref, settings.InputsToCopy(running)}, err
}

// Running returns a live Deployment and its service account, as far as they exist.
func Running(ctx context.Context, c *kube.Client, ref manifest.Ref) (running settings.Install, err error) {
	deployment, err := kube.Get[unstructured.Unstructured](ctx, c, ref)
	if deployment == nil {
		return running, err
	}
	running.Deployment = deployment.Object
	name := running.Deployment.Text("spec", "template", "spec", "serviceAccountName")
	account, err := kube.Get[unstructured.Unstructured](ctx, c, manifest.CoreRef(manifest.KindServiceAccount, ref.Namespace, name))
	if account != nil && name != "" {
		running.ServiceAccount = account.Object
	}
	return running, err
}

// withInputs adds to a refusal the inputs with which the cluster's controller can be adopted.
func withInputs(refusal error, change Change, cluster Cluster) error {
	stranger := cluster.Stranger
	if stranger == nil || stranger.Ref == change.Install.DeploymentRef() {
		return refusal
	}
	if refusal == nil {
		// A second controller that is new may share the program with the first; an adoption of nothing is a mistake.
		if !change.Adopt {
			return nil
		}
		refusal = fmt.Errorf("adopt: the cluster has no %s to take over", change.Install.DeploymentRef())
	}
	return errors.Join(refusal, fmt.Errorf("to take over the cluster's controller, %s, set these inputs:\n  adopt: true\n  %s",
		stranger.Ref, strings.Join(stranger.Inputs, "\n  ")))
}

// checkScale refuses to adopt and scale down at once: the surplus pods would stop with no preStop
// sleep, before any new pod could take their requests.
func checkScale(change Change, cluster Cluster) error {
	running := cluster.Running
	if !change.Adopt || running == nil || manifest.Ours(running) || adopt.StopsGently(running) ||
		change.Replicas == 0 || change.Replicas >= int64(*running.Spec.Replicas) {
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
func checkAdoptedVersion(change Change, cluster Cluster) error {
	running, asked := cluster.Running, change.Versions
	if !change.Adopt || running == nil || manifest.Ours(running) && Foreign(change, cluster)[change.Install.DeploymentRef()] == nil {
		return nil
	}
	runningChart, controller := chart.VersionIn(running.Labels[manifest.LabelChart]), SettingsOf(running, nil, nil).Version
	nextChart, _, _ := strings.Cut(asked.Chart, "+")
	sameChart, sameController := runningChart == nextChart, controller == change.Settings.Version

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
			"version, %s. Set image.tag to the running tag to keep it, or to \"v%[3]s\" to change it", image, nextChart, change.Controller)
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
