package install

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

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

// The labels by which Flux says which HelmRelease an object is from.
const (
	labelFluxName      = "helm.toolkit.fluxcd.io/name"
	labelFluxNamespace = "helm.toolkit.fluxcd.io/namespace"
)

// checkAdoption returns the reasons to refuse an attempt at an adoption.
func (s situation) checkAdoption() error {
	switch {
	case !s.adopts():
		return nil
	case len(s.Steps) > 0:
		return errors.New("adopt: an adoption cannot leave out the preflight gate; " + adoptWhole)
	}
	return errors.Join(s.checkHelm(), s.checkFlux(), s.checkChart(), s.checkScale(), s.checkAdoptedVersion(), s.checkPodIdentity(), s.checkDropped())
}

const adoptWhole = "run `pulumi up` with no --target or --exclude"

// ErrUncommitted stops a run that has begun an adoption and never reached its commit. Pulumi would
// go on to delete the old owner, and with it the controller.
var ErrUncommitted = errors.New("adopt: this run has left out or skipped the end of the adoption, so it stops before it deletes anything; " + adoptWhole)

// checkAllAdopted refuses to commit while the old owner's version of any object is left.
func (s situation) checkAllAdopted() error {
	var left []manifest.Ref
	for ref, o := range s.claimed() {
		if s.reversible() && !manifest.Ours(o) {
			left = append(left, ref)
		}
	}
	if len(left) == 0 {
		return nil
	}
	return fmt.Errorf("adopt: these objects have not been written; %s:%s", adoptWhole, manifest.Listed(left))
}

// checkHelm refuses to adopt a release that cannot be disarmed.
func (s situation) checkHelm() error {
	if !s.cluster.Helm.InConfigMaps {
		return nil
	}
	return errors.New("adopt: Helm keeps this release in ConfigMaps, where awslbc cannot stop an uninstall. " +
		"Make its owner forget it without one, delete those ConfigMaps, and run `up` again; see " + migrationDocs)
}

// checkFlux refuses to adopt a release that Flux would install again, whatever its records say.
func (s situation) checkFlux() error {
	release := s.cluster.Flux
	if release == nil || release.At("spec", "suspend") == true {
		return nil
	}
	return fmt.Errorf("adopt: Flux manages the controller through %s, and would undo the adoption. 1. Set `spec.suspend: true` on it, "+
		"where Flux takes it from; 2. run `pulumi up`; 3. delete it, which uninstalls nothing while it is suspended", release.Ref())
}

// checkChart refuses to adopt the resources of another stack, which would go on writing to them and one day delete them.
func (s situation) checkChart() error {
	running := s.cluster.Running
	if running == nil || !IsPulumiResource(running) || len(s.Takeover.Displaced) > 0 || allows(s.Request, s.cluster, allowRetainedChart) {
		return nil
	}
	return fmt.Errorf("adopt: the controller's objects are Pulumi resources, such as a Chart's, and this stack does not have them. Their "+
		"own stack would delete them along with that Chart. First have them retained there, as %s shows, and then set `allow: [%q]`",
		migrationDocs, allowRetainedChart)
}

// IsPulumiResource reports whether a live object is a Pulumi resource of its own, and not part of a Helm release or of an install of awslbc's.
func IsPulumiResource(o metav1.Object) bool {
	byPulumi := func(entry metav1.ManagedFieldsEntry) bool { return strings.HasPrefix(entry.Manager, "pulumi") }
	return !manifest.Ours(o) && o.GetAnnotations()[manifest.AnnotationRelease] == "" && slices.ContainsFunc(o.GetManagedFields(), byPulumi)
}

// checkDropped refuses to change what the controller does or may do, unless the inputs ask for it.
func (s situation) checkDropped() error {
	report := s.Takeover.Dropped
	switch {
	case s.Takeover.Err != nil:
		return fmt.Errorf("adopt: the running install could not be compared with the inputs: %w", s.Takeover.Err)
	case len(report.Stopping()) == 0 || allows(s.Request, s.cluster, allowDropped):
		return nil
	case s.checkOwners() != nil:
		// With the wrong names all would seem to differ.
		return nil
	}
	return fmt.Errorf("adopt: %s\n%s", report, s.Allow.advice(allowDropped))
}

// adoptionNotices names what an adoption that has passed its checks still loses.
func (s situation) adoptionNotices() (notices []string) {
	if report := s.Takeover.Dropped.String(); report != "" {
		notices = append(notices, report)
	}
	if running := s.cluster.Running; running != nil && running.Annotations["argocd.argoproj.io/tracking-id"] != "" {
		notices = append(notices, "Argo CD has synced the running controller. If its Application still exists, delete that with "+
			"--cascade=false, or it will overwrite or prune the adopted objects")
	}
	return notices
}

// refuseSelector explains a running Deployment whose selector, which cannot change, is not the one that the inputs give.
func (s situation) refuseSelector() error {
	running := s.cluster.Running
	labels := running.Spec.Selector.MatchLabels
	if len(labels) == 2 && labels[manifest.LabelInstance] != "" && labels[manifest.LabelName] != "" {
		return fmt.Errorf("adopt: the running controller selects its pods by other names; set `releaseName: %q` and `values: { nameOverride: %q }`",
			labels[manifest.LabelInstance], labels[manifest.LabelName])
	}
	steps := ""
	for _, ref := range s.Install.Webhooks {
		steps += fmt.Sprintf("\n  kubectl delete %s %s --ignore-not-found", strings.ToLower(ref.Kind), ref.Name)
	}
	return fmt.Errorf("adopt: the running controller was not made from the chart, and its selector (%s) cannot be changed to the chart's. "+
		"First set `adopt: true`, and mend whatever else this run reports. Then run:%s\n  kubectl delete deployment %s --namespace %s --cascade=foreground\n"+
		"  pulumi up\nThe load balancers keep serving, but their targets are not updated until that has passed. Do not delete the rest of "+
		"its manifests: without the CRDs or the IngressClass, targets and load balancers are lost",
		metav1.FormatLabelSelector(running.Spec.Selector), steps, running.Name, running.Namespace)
}

// checkScale refuses to adopt and scale down at once: the surplus pods would stop with no preStop
// sleep, before any new pod could take their requests.
func (s situation) checkScale() error {
	running := s.cluster.Running
	if running == nil || manifest.StopsGently(running.Spec.Template.Spec) || s.Replicas == 0 || s.Replicas >= int64(*running.Spec.Replicas) {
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
	if running == nil || manifest.Ours(running) && s.foreign()[req.Install.DeploymentRef()] == nil {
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
