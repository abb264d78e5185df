// Package fields moves the fields of live objects between field managers.
package fields

import (
	"context"
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/parallel"
)

// helmOwnership holds the annotations by which Helm recognises an object as part of a release. Take leaves
// them with their manager, so that no apply removes them while the object may still go back to Helm.
var helmOwnership = fieldpath.NewSet(
	fieldpath.MakePathOrDie("metadata", "annotations", manifest.AnnotationRelease),
	fieldpath.MakePathOrDie("metadata", "annotations", manifest.AnnotationReleaseNamespace))

// Take moves the fields of the tool that installed the objects to awslbc's field manager. That tool is Helm
// or a similar one, or the Kubernetes provider, which since 4.29 creates objects under a manager of its own.
// A forced apply is not enough: a field that both managers had set would stay when the program drops it.
func Take(ctx context.Context, c *kube.Client, live map[manifest.Ref]*kube.Meta) error {
	takeable := func(m manifest.Manager) bool {
		return m.Manager != manifest.FieldManager && m.Installs() && !m.Fields.Difference(helmOwnership).Empty()
	}
	return parallel.Each(slices.Collect(maps.Keys(live)), func(ref manifest.Ref) error {
		if managers, err := manifest.Managers(live[ref].ManagedFields); err == nil && !slices.ContainsFunc(managers, takeable) {
			return nil
		}
		err := Edit(ctx, c, ref, func(o *kube.Meta, managers []manifest.Manager) []manifest.Manager {
			taken := emptyApplier(manifest.FieldManager, o)
			for i, m := range managers {
				if m.Manager == manifest.FieldManager || takeable(m) {
					taken.Fields = taken.Fields.Union(m.Fields.Difference(helmOwnership))
					managers[i].Fields = m.Fields.Intersection(helmOwnership)
				}
			}
			// One manager cannot have two entries.
			return append(slices.DeleteFunc(managers, func(m manifest.Manager) bool { return m.Manager == manifest.FieldManager }), taken)
		})
		if err != nil {
			return fmt.Errorf("taking over the fields of %s: %w", ref, err)
		}
		return nil
	})
}

// Give moves awslbc's fields of an object to newManager. The fields that unwanted selects are left with no manager.
func Give(ctx context.Context, c *kube.Client, ref manifest.Ref, newManager string, unwanted func(fieldpath.Path) bool) error {
	return Edit(ctx, c, ref, func(o *kube.Meta, managers []manifest.Manager) []manifest.Manager {
		given := emptyApplier(newManager, o)
		replaced := func(m manifest.Manager) bool { return Ours(m) || m.Manager == newManager && m.Subresource == "" }
		for _, m := range managers {
			for path := range m.Fields.All() {
				if replaced(m) && !unwanted(path) {
					given.Fields.Insert(path)
				}
			}
		}
		return append(slices.DeleteFunc(managers, replaced), given)
	})
}

// Drop leaves awslbc's fields of an object with no manager, so that anyone may change them.
func Drop(ctx context.Context, c *kube.Client, ref manifest.Ref) error {
	return Edit(ctx, c, ref, func(_ *kube.Meta, managers []manifest.Manager) []manifest.Manager {
		return slices.DeleteFunc(managers, Ours)
	})
}

// Ours reports whether a manager is one under which awslbc writes.
func Ours(m manifest.Manager) bool {
	return m.Manager == manifest.FieldManager || m.Manager == kube.EditManager
}

// Edit changes who manages an object's fields, and nothing else. A write that changed a field too
// would make its writer that field's manager.
func Edit(ctx context.Context, c *kube.Client, ref manifest.Ref, change func(*kube.Meta, []manifest.Manager) []manifest.Manager) error {
	return kube.Edit(ctx, c, ref, func(o *kube.Meta) error {
		managers, err := manifest.Managers(o.ManagedFields)
		if err != nil {
			return err
		}
		if o.ManagedFields, err = manifest.Entries(change(o, managers)); len(o.ManagedFields) == 0 {
			// The API server takes an empty list for no change, and one empty entry for none at all.
			o.ManagedFields = []metav1.ManagedFieldsEntry{{}}
		}
		return err
	})
}

func emptyApplier(name string, o *kube.Meta) manifest.Manager {
	entry := metav1.ManagedFieldsEntry{Manager: name, Operation: metav1.ManagedFieldsOperationApply, APIVersion: o.APIVersion}
	return manifest.Manager{ManagedFieldsEntry: entry, Fields: &fieldpath.Set{}}
}
