package manifest

import (
	"bytes"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// HelmManager is the field manager of Helm's command line.
const HelmManager = "helm"

// Manager is one entry of a live object's managedFields, with its fields parsed.
type Manager struct {
	metav1.ManagedFieldsEntry
	Fields *fieldpath.Set
}

// Managers parses the managedFields of a live object.
func Managers(entries []metav1.ManagedFieldsEntry) (managers []Manager, err error) {
	for _, entry := range entries {
		fields := &fieldpath.Set{}
		if entry.FieldsV1 != nil {
			if err := fields.FromJSON(bytes.NewReader(entry.FieldsV1.GetRawBytes())); err != nil {
				return nil, err
			}
		}
		managers = append(managers, Manager{entry, fields})
	}
	return managers, nil
}

// Managers parses the managedFields of a live object that was read as an Object.
func (o Object) Managers() ([]Manager, error) {
	var entries []metav1.ManagedFieldsEntry
	if err := prop.ToJSON(o.At("metadata", "managedFields"), &entries); err != nil {
		return nil, err
	}
	return Managers(entries)
}

// Entries turns managers back into managedFields. It leaves out the managers that own no field.
func Entries(managers []Manager) (entries []metav1.ManagedFieldsEntry, err error) {
	for _, m := range managers {
		encoded, err := m.Fields.ToJSON()
		if err != nil {
			return nil, err
		}
		if !m.Fields.Empty() {
			m.FieldsType, m.FieldsV1 = "FieldsV1", metav1.NewFieldsV1(string(encoded))
			entries = append(entries, m.ManagedFieldsEntry)
		}
	}
	return entries, nil
}

// Installs reports whether the manager is a tool that installed the object. Each tool names its manager differently,
// so the test is whether it owns a label that both the chart and upstream's plain manifests set.
func (m Manager) Installs() bool {
	sets := func(label string) bool { return m.Fields.Has(fieldpath.MakePathOrDie("metadata", "labels", label)) }
	return m.Subresource == "" && (m.Manager == HelmManager || sets(LabelInstance) || sets(LabelName))
}

// SetByOthers reports whether anyone but awslbc has set one of a live object's annotations.
func SetByOthers(o metav1.Object, annotation string) bool {
	managers, err := Managers(o.GetManagedFields())
	return err != nil || slices.ContainsFunc(managers, func(m Manager) bool {
		return m.Manager != FieldManager && m.Fields.Has(fieldpath.MakePathOrDie("metadata", "annotations", annotation))
	})
}

// Overlay copies the given fields from a live object into o. If overwrite is false, the fields that o already has
// keep their values.
func (o Object) Overlay(live Object, fields *fieldpath.Set, overwrite bool) {
	for path := range fields.Leaves().All() {
		overlay(map[string]any(o), map[string]any(live), path, overwrite)
	}
}

// overlay copies the value at the path from the tree from into the tree to, and returns the result.
func overlay(to, from any, path fieldpath.Path, overwrite bool) any {
	if len(path) == 0 {
		if to != nil && !overwrite {
			return to
		}
		return prop.Map(from, func(_ prop.Path, leaf any) any { return leaf })
	}

	step, rest := path[0], path[1:]
	if step.FieldName != nil {
		name := *step.FieldName
		if prop.At(from, name) == nil {
			return to
		}
		fields, _ := to.(map[string]any)
		if fields == nil {
			fields = map[string]any{}
		}
		if merged := overlay(fields[name], prop.At(from, name), rest, overwrite); merged != nil {
			fields[name] = merged
		}
		return fields
	}

	source, _ := from.([]any)
	items, _ := to.([]any)
	selected := func(item any) bool { return selects(step, item) }
	i, j := slices.IndexFunc(source, selected), slices.IndexFunc(items, selected)
	switch {
	case i < 0:
		return to
	case j < 0:
		return append(items, overlay(nil, source[i], nil, true))
	}
	items[j] = overlay(items[j], source[i], rest, overwrite)
	return items
}

// selects reports whether a path element picks this item of a list, by the item's value or by its keys.
func selects(step fieldpath.PathElement, item any) bool {
	if step.Value != nil {
		return value.Equals(*step.Value, value.NewValueInterface(item))
	}
	return step.Key != nil && !slices.ContainsFunc(*step.Key, func(key value.Field) bool {
		// A missing key matches, because a rendered item lacks the keys that the API server fills in, such as a
		// port's protocol.
		field := prop.At(item, key.Name)
		return field != nil && !value.Equals(key.Value, value.NewValueInterface(field))
	})
}
