package adoption

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/adoption/helm"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/allow"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/iam"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/impact"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/ownership"
)

// Request is what the inputs say that bears on an adoption.
type Request struct {
	Versions Versions
	// Controller is the new pods' version, and ImageVersion the one that their image's tag shows, if it shows any.
	Controller, ImageVersion string
	// Replicas is their number, or 0 under an autoscaler.
	Replicas int64
	Identity iam.Identity
	Allowed  allow.Entries
	Survey   Survey
	Preview  bool
}

// A Candidate is a running controller that an `up` is to adopt.
type Candidate struct {
	Request
	in   ownership.Install
	helm helm.Release
	// flux is the HelmRelease that made the Deployment, or nil.
	flux        manifest.Object
	podIdentity podIdentity
}

// Observe reads what an adoption is judged by, and adds the objects of Helm's release to the install's snapshot.
func Observe(ctx context.Context, c *kube.Client, in ownership.Install, req Request) (k Candidate, err error) {
	k.Request, k.in = req, in
	if k.helm, err = helm.Read(ctx, c, in.Names); err == nil {
		err = in.ReadObjects(ctx, c, k.helm.Refs())
	}
	if err != nil || in.Running == nil {
		return k, err
	}
	if k.flux, err = readFluxRelease(ctx, c, in.Running); err == nil && req.Identity.Given {
		k.podIdentity, err = readPodIdentity(ctx, c, in.Running)
	}
	return k, err
}

// Check returns each reason to refuse the adoption, other than the settings that it would drop.
func (k Candidate) Check() error {
	if k.in.Running == nil {
		return k.checkHelm()
	}
	return errors.Join(k.checkHelm(), k.checkFlux(), k.checkChart(), k.checkScale(), k.checkVersion(), k.checkPodIdentity())
}

// CheckDropped refuses to change what the controller does or may do, unless the inputs ask for it.
func (k Candidate) CheckDropped() error {
	switch {
	case k.Survey.Err != nil:
		return fmt.Errorf("adopt: the running install could not be compared with the inputs: %w", k.Survey.Err)
	case len(k.Survey.Dropped.Stopping()) == 0 || k.Allowed.Allows(allow.DroppedSettings):
		return nil
	}
	return fmt.Errorf("adopt: %s\n%s", k.Survey.Dropped, k.Allowed.Advice(allow.DroppedSettings))
}

// Notices says what an adoption that has passed its checks loses, and what becomes of the old owner.
func (k Candidate) Notices() (notices []string) {
	if report := k.Survey.Dropped.String(); report != "" {
		notices = append(notices, report)
	}
	if k.Preview && len(k.helm.Records) > 0 {
		notices = append(notices, "`up` takes the controller's objects out of Helm's release once the adoption has passed its checks. A delete "+
			"of that release, by Pulumi or by `helm uninstall`, then uninstalls nothing, and the controller keeps running")
	}
	if running := k.in.Running; running != nil && running.Annotations["argocd.argoproj.io/tracking-id"] != "" {
		notices = append(notices, "Argo CD has synced the running controller. If its Application still exists, delete that with "+
			"--cascade=false, or it will overwrite or prune the adopted objects")
	}
	return notices
}

// NoteIn notes the start of the adoption in the record. It also lists there what the old install has besides the claimed
// objects: its certificates, and those of Helm's objects that the inputs do not give. The admission gate prunes those after
// the commit.
func (k Candidate) NoteIn(record *ownership.Record) {
	in := k.in
	record.Adopting, record.Committed = true, false
	record.Associates = record.Associates || k.Identity.PodIdentity && k.keepsAccount() && !k.podIdentity.associated
	record.Displaced = sortedSet(record.Displaced, k.Survey.Displaced)
	record.Add(ownership.Entry{Ref: record.OriginalsRef()})

	surplus := slices.DeleteFunc(k.helm.Refs(), func(ref manifest.Ref) bool { return in.Wants(ref) || ref.Phase() == manifest.PhaseFoundation })
	if record.Entry(in.SecretRef()) != nil {
		surplus = append(surplus, in.SecretRef())
	}
	for _, e := range in.Certificates(in.Entries) {
		if o := in.Objects[e.Ref]; manifest.Ours(o) && o.Labels[ownership.LabelID] != in.ID {
			surplus = append(surplus, e.Ref)
		}
	}
	for _, ref := range surplus {
		if o := in.Objects[ref]; o != nil {
			record.Add(ownership.Entry{Ref: ref})
			record.Prove(ownership.Live{ref: o})
		}
	}
}

func sortedSet(lists ...[]string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
}

// checkHelm refuses to adopt a release that cannot be disarmed.
func (k Candidate) checkHelm() error {
	if !k.helm.InConfigMaps {
		return nil
	}
	return errors.New("adopt: Helm keeps this release in ConfigMaps, where awslbc cannot stop an uninstall. " +
		"Make its owner forget it without one, delete those ConfigMaps, and run `up` again; see " + impact.MigrationDocs)
}

// The labels by which Flux says which HelmRelease an object is from.
const (
	labelFluxName      = "helm.toolkit.fluxcd.io/name"
	labelFluxNamespace = "helm.toolkit.fluxcd.io/namespace"
)

func readFluxRelease(ctx context.Context, c *kube.Client, running *appsv1.Deployment) (manifest.Object, error) {
	if running.Labels[labelFluxName] == "" {
		return nil, nil
	}
	kind, served, err := c.Served(ctx, "helm.toolkit.fluxcd.io/v2", "HelmRelease")
	if !served {
		return nil, err
	}
	release, err := kube.Get[manifest.Object](ctx, c, kind.Named(running.Labels[labelFluxNamespace], running.Labels[labelFluxName]))
	if release == nil {
		return nil, err
	}
	return *release, nil
}

// checkFlux refuses to adopt a release that Flux would install again, whatever its records say.
func (k Candidate) checkFlux() error {
	release := k.flux
	if release == nil || release.At("spec", "suspend") == true {
		return nil
	}
	return fmt.Errorf("adopt: Flux manages the controller through %s, and would undo the adoption. 1. Set `spec.suspend: true` on it, "+
		"where Flux takes it from; 2. run `pulumi up`; 3. delete it, which uninstalls nothing while it is suspended", release.Ref())
}

// checkChart refuses to adopt the resources of another stack, which would go on writing to them and one day delete them.
func (k Candidate) checkChart() error {
	running := k.in.Running
	if !isPulumiResource(running) || len(k.Survey.Displaced) > 0 || k.Allowed.Allows(allow.RetainedChart) {
		return nil
	}
	return fmt.Errorf("adopt: the controller's objects are Pulumi resources, such as a Chart's, and this stack does not have them. Their "+
		"own stack would delete them along with that Chart. First have them retained there, as %s shows, and then set `allow: [%q]`",
		impact.MigrationDocs, allow.RetainedChart)
}

// isPulumiResource reports whether a live object is a Pulumi resource of its own, and not part of a Helm release or of an install of awslbc's.
func isPulumiResource(o metav1.Object) bool {
	byPulumi := func(entry metav1.ManagedFieldsEntry) bool { return strings.HasPrefix(entry.Manager, "pulumi") }
	return !manifest.Ours(o) && o.GetAnnotations()[manifest.AnnotationRelease] == "" && slices.ContainsFunc(o.GetManagedFields(), byPulumi)
}

// checkScale refuses to adopt and scale down at once: the surplus pods would stop with no preStop
// sleep, before any new pod could take their requests.
func (k Candidate) checkScale() error {
	running := k.in.Running
	if manifest.HasPreStop(running.Spec.Template.Spec) || k.Replicas == 0 || k.Replicas >= int64(*running.Spec.Replicas) {
		return nil
	}
	return fmt.Errorf("replicaCount: the running controller has %d replicas, and stopping some of those old pods would refuse requests. "+
		"Adopt it with `replicaCount: %[1]d`, and lower that in the next `up`", *running.Spec.Replicas)
}
