package gate

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

const (
	helmReleaseName      = "meta.helm.sh/release-name"
	helmReleaseNamespace = "meta.helm.sh/release-namespace"
	labelInstance        = "app.kubernetes.io/instance"
)

// Look returns those of the objects that the cluster has.
func Look(ctx context.Context, connection Connection, preview bool, log Logger, refs []manifest.Ref) ([]manifest.Object, error) {
	c, err := connect(connection, preview, log)
	if err != nil {
		return nil, err
	}
	objects, err := c.existing(ctx, refs)
	return objects, c.explain(ctx, err)
}

func (c *cluster) existing(ctx context.Context, refs []manifest.Ref) ([]manifest.Object, error) {
	objects := make([]manifest.Object, len(refs))
	group, ctx := errgroup.WithContext(ctx)
	for i, ref := range refs {
		if known(ref.APIVersion, ref.Kind, ref.Namespace, ref.Name) {
			group.Go(func() (err error) {
				objects[i], err = c.get(ctx, ref)
				return err
			})
		}
	}
	err := group.Wait()
	return slices.DeleteFunc(objects, func(o manifest.Object) bool { return o == nil }), err
}

func ours(o manifest.Object) bool { return o.Annotation(AnnotationFieldManager) == FieldManager }

// checkOwners refuses to write over objects that something else made, unless they are to be
// adopted. Older Kubernetes providers would take them over silently, and newer ones fail half-way.
func checkOwners(existing []manifest.Object, in manifest.Install, firstInstall, adopt bool) error {
	var foreign []string
	owner, advice := "something else", ""
	for _, o := range existing {
		if ours(o) && !firstInstall {
			continue
		}
		if err := checkRelease(o, in); adopt && err != nil {
			return err
		}
		foreign = append(foreign, o.Ref().String())
		switch release := o.Annotation(helmReleaseName); {
		case release != "":
			owner = fmt.Sprintf("the Helm release %q in namespace %q", release, o.Annotation(helmReleaseNamespace))
		case ours(o):
			owner = "another awslbc component or stack"
		case o.Ref().Kind == manifest.KindServiceAccount:
			advice += " To use the service account as it is, set values.serviceAccount.create to false and values.serviceAccount.name."
		case o.Ref().Kind == manifest.KindNamespace:
			advice += " To use the namespace as it is, remove createNamespace."
		}
	}
	if adopt || len(foreign) == 0 {
		return nil
	}
	return refuse("the cluster already has objects of this install, made by %s:\n  %s\n"+
		"To take them over without an outage, set `adopt: true`; the recipes are in %s.%s",
		owner, strings.Join(foreign, "\n  "), migratingDocs, advice)
}

// checkRelease refuses to adopt part of a release that has another name or namespace.
func checkRelease(o manifest.Object, in manifest.Install) error {
	name := cmp.Or(o.Annotation(helmReleaseName), o.Text("metadata", "labels", labelInstance), in.ReleaseName)
	namespace := cmp.Or(o.Annotation(helmReleaseNamespace), o.Text("webhooks", 0, "clientConfig", "service", "namespace"), in.Namespace)
	if name == in.ReleaseName && namespace == in.Namespace {
		return nil
	}
	return refuse("adopt: %s belongs to the release %q in namespace %q, not to %q in %q; set releaseName and namespace to match",
		o.Ref(), name, namespace, in.ReleaseName, in.Namespace)
}

// takeOver moves the fields of the previous installer to awslbc's field manager. Forcing an apply
// is not enough: a field that both had set would stay, for good, when the program drops it.
func (c *cluster) takeOver(ctx context.Context, existing []manifest.Object) error {
	for _, o := range existing {
		if err := c.edit(ctx, o.Ref(), mergeInstallers); err != nil {
			return fmt.Errorf("adopting %s: %w", o.Ref(), err)
		}
	}
	return nil
}

// mergeInstallers knows an installer by the chart's label, since each tool names its manager differently.
func mergeInstallers(o manifest.Object) (bool, error) {
	object := unstructured.Unstructured{Object: o}
	label := fieldpath.MakePathOrDie("metadata", "labels", labelInstance)
	merged, changed := &fieldpath.Set{}, false
	var entries []metav1.ManagedFieldsEntry
	for _, entry := range object.GetManagedFields() {
		fields := &fieldpath.Set{}
		if entry.FieldsV1 != nil {
			if err := fields.FromJSON(bytes.NewReader(entry.FieldsV1.GetRawBytes())); err != nil {
				return false, err
			}
		}
		if entry.Subresource != "" || entry.Manager != FieldManager && !fields.Has(label) {
			entries = append(entries, entry)
			continue
		}
		merged, changed = merged.Union(fields), changed || entry.Manager != FieldManager
	}
	encoded, err := merged.ToJSON()
	if !changed || err != nil {
		return false, err
	}
	object.SetManagedFields(append(entries, metav1.ManagedFieldsEntry{
		Manager: FieldManager, Operation: metav1.ManagedFieldsOperationApply, APIVersion: object.GetAPIVersion(),
		FieldsType: "FieldsV1", FieldsV1: metav1.NewFieldsV1(string(encoded)),
	}))
	return true, nil
}
