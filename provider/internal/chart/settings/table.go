package settings

import (
	"maps"
	"reflect"
	"slices"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// Setting is an input that stands for a chart value.
type Setting struct {
	// Input and Chart are dotted paths.
	Input, Chart string
	// Value is a prop tree, or nil if the input was left out.
	Value any
}

// settings returns the typed inputs that are set. All but featureGates have the name of their chart value.
func (a Args) settings() (list []Setting) {
	a.Image.V.Regional = prop.Value[bool]{}
	inputs := treeOf(a).(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(inputs)) {
		s := Setting{Input: name, Chart: name, Value: inputs[name]}
		if name == "featureGates" {
			s.Chart = "controllerConfig.featureGates"
		}
		list = append(list, s)
	}
	return list
}

// treeOf undoes prop.Decode. What was left out stays out, since a null would remove the chart's default.
func treeOf(input any) any {
	v := reflect.ValueOf(input)
	switch input.(type) {
	case prop.Secret, prop.Unknown:
		return input
	case prop.Marked:
		return prop.Value[any]{V: treeOf(v.FieldByName("V").Interface()), Marks: v.FieldByName("Marks").Interface().(prop.Marks)}.Tree()
	}
	fields := map[string]any{}
	put := func(name string, field reflect.Value) {
		if tree := treeOf(field.Interface()); tree != nil {
			fields[name] = tree
		}
	}
	switch v.Kind() {
	case reflect.Struct:
		for name, field := range prop.Fields(v.Type()) {
			put(name, v.FieldByIndex(field.Index))
		}
	case reflect.Map:
		for key, item := range v.Seq2() {
			put(key.String(), item)
		}
	case reflect.Slice:
		items := []any{}
		for _, item := range v.Seq2() {
			if tree := treeOf(item.Interface()); tree != nil {
				items = append(items, tree)
			}
		}
		return items
	default:
		return input
	}
	return fields
}
