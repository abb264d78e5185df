package rendercheck

import (
	"cmp"
	"encoding/json"
	"maps"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/structured-merge-diff/v6/value"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/valuecheck"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// checkTypes compares an object with its Go type. A decoder would stop at the first fault, and give no path for it.
func (r *report) checkTypes(o manifest.Object) {
	kind := o.Text("kind")
	if typed, err := scheme.Scheme.New(schema.FromAPIVersionAndKind(o.Text("apiVersion"), kind)); err == nil {
		r.checkType(kind, nil, prop.Reveal(map[string]any(o)), reflect.TypeOf(typed))
	} else {
		// A custom resource has no Go type, apart from its metadata.
		r.checkType(kind, prop.Path{"metadata"}, prop.Reveal(o["metadata"]), reflect.TypeFor[metav1.ObjectMeta]())
	}
}

// checkType reports each part of v, which lies at path in an object of that kind, that does not fit t.
func (r *report) checkType(kind string, path prop.Path, v any, t reflect.Type) {
	switch v.(type) {
	case nil, prop.Unknown, manifest.Slot:
		return
	}
	object, isObject := v.(map[string]any)
	list, isList := v.([]any)
	// A type that decodes itself, such as a quantity, is not written as its fields.
	decodesItself := reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]())
	switch {
	case t.Kind() == reflect.Pointer:
		r.checkType(kind, path, v, t.Elem())
	case isList && t.Kind() == reflect.Slice:
		for i, item := range list {
			r.checkType(kind, path.To(i), item, t.Elem())
		}
	case isObject && (t.Kind() == reflect.Map || t.Kind() == reflect.Struct && !decodesItself):
		fields := value.TypeReflectEntryOf(t).Fields()
		for _, key := range slices.Sorted(maps.Keys(object)) {
			switch at := path.To(key); {
			case t.Kind() == reflect.Map:
				r.checkType(kind, at, object[key], t.Elem())
			case fields[key] != nil:
				r.checkType(kind, at, object[key], fields[key].GetFrom(reflect.Zero(t)).Type())
			default:
				advice := "unless the cluster is newer, check its spelling and its level"
				if nearest, _ := valuecheck.NearestName(key, slices.Sorted(maps.Keys(fields))); nearest != "" {
					advice = "did you mean " + nearest + "?"
				}
				input, _ := r.origin(at, object[key])
				r.warn(input, "becomes %s of the %s, a field that awslbc does not know; %s", at, kind, advice)
			}
		}
	case prop.ToJSON(v, reflect.New(t).Interface()) != nil:
		input, given := r.origin(path, v)
		want := cmp.Or(typeNames[t.String()], typeNames[t.Kind().String()], "an object")
		if prop.Leaf[string](given).Known() && !prop.Leaf[string](v).Known() {
			r.refuse(input, "is text that the chart writes without quotes, so it becomes %s in %s of the %s, which must be %s; "+
				"choose other text", prop.Describe(v), path, kind, want)
		} else {
			r.refuse(input, "puts %s in %s of the %s; pass %s", prop.Describe(v), path, kind, want)
		}
	}
}

// typeNames says what to pass for a Go type, or for a kind of type.
var typeNames = map[string]string{
	"resource.Quantity":  `a quantity, such as "100m" or "128Mi"`,
	"intstr.IntOrString": "a whole number or a string",
	"[]uint8":            "a string in base64",
	"int32":              "a whole number",
	"int64":              "a whole number",
	"bool":               "true or false",
	"string":             "a string",
	"slice":              "a list",
}
