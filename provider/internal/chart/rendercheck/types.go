package rendercheck

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/valuecheck"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// misfit is a part of an object that its Go type has no place for.
type misfit struct {
	path  prop.Path
	value any
	// want is empty for a field that the type lacks.
	want string
	// meant is the type's field that such a one is probably a slip for, or "".
	meant string
}

func (r *report) checkTypes(o manifest.Object) {
	kind := o.Text("kind")
	// A decoder would stop at the first fault, and give no path for it.
	var found []misfit
	if typed, err := scheme.Scheme.New(schema.FromAPIVersionAndKind(o.Text("apiVersion"), kind)); err == nil {
		found = misfits(nil, map[string]any(o), reflect.TypeOf(typed))
	} else {
		found = misfits(prop.Path{"metadata"}, o["metadata"], reflect.TypeFor[metav1.ObjectMeta]())
	}
	for _, m := range found {
		input, given := r.origin(m)
		_, wroteText := prop.Reveal(given).(string)
		_, isText := prop.Reveal(m.value).(string)
		switch {
		case m.meant != "":
			add(&r.warnings, input, "becomes %s of the %s, a field that awslbc does not know; did you mean %s?", m.path, kind, m.meant)
		case m.want == "":
			add(&r.warnings, input, "becomes %s of the %s, a field that awslbc does not know; unless the cluster is newer, "+
				"check its spelling and its level", m.path, kind)
		case wroteText && !isText:
			add(&r.problems, input, "is text that the chart writes without quotes, so it becomes %s in %s of the %s, which must be %s; "+
				"choose other text", prop.Describe(m.value), m.path, kind, m.want)
		default:
			add(&r.problems, input, "puts %s in %s of the %s; pass %s", prop.Describe(m.value), m.path, kind, m.want)
		}
	}
}

func misfits(path prop.Path, v any, t reflect.Type) (found []misfit) {
	switch leaf := v.(type) {
	case nil, prop.Unknown, manifest.Slot:
		return nil
	case prop.Secret:
		return misfits(path, leaf.Value, t)
	}
	object, isObject := v.(map[string]any)
	list, isList := v.([]any)
	// A type that decodes itself, such as a quantity, is not written as its fields.
	switch composite := (isObject || isList) && !reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()); {
	case t.Kind() == reflect.Pointer:
		return misfits(path, v, t.Elem())
	case composite && isObject && t.Kind() == reflect.Struct:
		for _, key := range slices.Sorted(maps.Keys(object)) {
			if field := fieldsOf(t)[key]; field != nil {
				found = append(found, misfits(path.To(key), object[key], field)...)
			} else {
				meant, _ := valuecheck.NearestName(key, slices.Sorted(maps.Keys(fieldsOf(t))))
				found = append(found, misfit{path: path.To(key), value: object[key], meant: meant})
			}
		}
	case composite && isObject && t.Kind() == reflect.Map:
		for _, key := range slices.Sorted(maps.Keys(object)) {
			found = append(found, misfits(path.To(key), object[key], t.Elem())...)
		}
	case composite && isList && t.Kind() == reflect.Slice:
		for i, item := range list {
			found = append(found, misfits(path.To(i), item, t.Elem())...)
		}
	case !decodes(v, t):
		found = []misfit{{path: path, value: v, want: describe(t)}}
	}
	return found
}

func decodes(v any, t reflect.Type) bool {
	if reflect.TypeOf(v).Kind() == t.Kind() {
		return true
	}
	encoded, err := json.Marshal(prop.Reveal(v))
	return err == nil && json.Unmarshal(encoded, reflect.New(t).Interface()) == nil
}

// fieldCache spares reading a struct's tags again, which would take most of a check's time.
var fieldCache sync.Map

// fieldsOf returns the types of a struct's fields by JSON name, those of inlined structs too.
func fieldsOf(t reflect.Type) map[string]reflect.Type {
	if cached, ok := fieldCache.Load(t); ok {
		return cached.(map[string]reflect.Type)
	}
	fields := map[string]reflect.Type{}
	for field := range t.Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name == "" && field.Anonymous {
			maps.Copy(fields, fieldsOf(field.Type))
		} else {
			fields[name] = field.Type
		}
	}
	fieldCache.Store(t, fields)
	return fields
}

func describe(t reflect.Type) string {
	switch {
	case t == reflect.TypeFor[resource.Quantity]():
		return `a quantity, such as "100m" or "128Mi"`
	case t == reflect.TypeFor[intstr.IntOrString]():
		return "a whole number or a string"
	case t == reflect.TypeFor[[]byte]():
		return "a string in base64"
	case t.Kind() == reflect.Int32, t.Kind() == reflect.Int64:
		return "a whole number"
	case t.Kind() == reflect.Bool:
		return "true or false"
	case t.Kind() == reflect.String:
		return "a string"
	case t.Kind() == reflect.Slice:
		return "a list"
	}
	return "an object"
}
