// Package fields makes awslbc the manager of its objects' fields.
package fields

import (
	"bytes"
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// Take moves the fields of the objects' installer to awslbc's field manager. The installer is
// an adopted release's tool, or the provider, which from 4.29 creates under a manager of its own.
// Forcing an apply is not enough: a field that both had set would stay when the program drops it.
func Take(ctx context.Context, c *kube.Client, live map[manifest.Ref]*kube.Meta) error {
	for ref, o := range live {
		if merged, _ := mergeInstallers(o, ""); merged != nil {
			if err := TakeOf(ctx, c, ref, ""); err != nil {
				return err
			}
		}
	}
	return nil
}

// TakeOf is Take for one object, and takes those of one more manager.
func TakeOf(ctx context.Context, c *kube.Client, ref manifest.Ref, manager string) error {
	err := kube.Edit(ctx, c, ref, func(o *kube.Meta) error {
		merged, err := mergeInstallers(o, manager)
		if merged != nil {
			o.ManagedFields = merged
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("taking over the fields of %s: %w", ref, err)
	}
	return nil
}

// mergeInstallers returns nil if there is nothing to merge. It knows an installer by the chart's
// label, since each tool names its manager differently.
func mergeInstallers(o *kube.Meta, also string) (entries []metav1.ManagedFieldsEntry, err error) {
	label := fieldpath.MakePathOrDie("metadata", "labels", manifest.LabelInstance)
	merged, changed := &fieldpath.Set{}, false
	for _, entry := range o.ManagedFields {
		fields := &fieldpath.Set{}
		if entry.FieldsV1 != nil {
			if err := fields.FromJSON(bytes.NewReader(entry.FieldsV1.GetRawBytes())); err != nil {
				return nil, err
			}
		}
		if entry.Subresource != "" || entry.Manager != manifest.FieldManager && entry.Manager != also && !fields.Has(label) {
			entries = append(entries, entry)
			continue
		}
		merged, changed = merged.Union(fields), changed || entry.Manager != manifest.FieldManager
	}
	encoded, err := merged.ToJSON()
	if !changed || err != nil {
		return nil, err
	}
	return append(entries, metav1.ManagedFieldsEntry{
		Manager: manifest.FieldManager, Operation: metav1.ManagedFieldsOperationApply, APIVersion: o.APIVersion,
		FieldsType: "FieldsV1", FieldsV1: metav1.NewFieldsV1(string(encoded)),
	}), nil
}
