package prop

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
)

// Decode fills the struct that target points to, and reports every value that does not fit.
//
// A field is tagged `pulumi:"name"`, with ",optional" unless it is required and ",plain" if a
// preview must know it. A Value keeps the marks, and so does a field of type any, which takes the tree
// as it is. Elsewhere secrets are revealed and unknowns are left out.
func Decode(tree map[string]any, target any) problem.List {
	var d decoder
	d.decode(nil, tree, reflect.ValueOf(target).Elem())
	return d.problems
}

// Field is a struct field as Decode sees it.
type Field struct {
	reflect.StructField
	Optional, Plain bool
}

// Fields returns a struct's tagged fields, embedded ones too, by property name.
func Fields(t reflect.Type) map[string]Field {
	fields := map[string]Field{}
	for _, f := range reflect.VisibleFields(t) {
		if tag, ok := f.Tag.Lookup("pulumi"); ok {
			parts := strings.Split(tag, ",")
			fields[parts[0]] = Field{f, slices.Contains(parts[1:], "optional"), slices.Contains(parts[1:], "plain")}
		}
	}
	return fields
}

type decoder struct{ problems problem.List }

func (d *decoder) decode(path Path, v any, to reflect.Value) {
	if v == nil {
		return
	}
	if to.Kind() == reflect.Interface {
		to.Set(reflect.ValueOf(v))
		return
	}
	if value, ok := to.Addr().Interface().(interface{ open() (any, *Marks) }); ok {
		target, marks := value.open()
		_, marks.Secret = v.(Secret)
		_, marks.Unknown = v.(Unknown)
		if marks.Set = true; !marks.Unknown {
			d.decode(path, v, reflect.ValueOf(target).Elem())
		}
		return
	}
	if secret, ok := v.(Secret); ok {
		v = secret.Value
	}
	if v == (Unknown{}) {
		return
	}
	if to.Kind() == reflect.Pointer {
		to.Set(reflect.New(to.Type().Elem()))
		to = to.Elem()
	}

	object, isObject := v.(map[string]any)
	list, isList := v.([]any)
	switch {
	case isObject && to.Kind() == reflect.Struct:
		d.decodeStruct(path, object, to)
	case isObject && to.Kind() == reflect.Map:
		to.Set(reflect.MakeMap(to.Type()))
		for _, k := range slices.Sorted(maps.Keys(object)) {
			item := reflect.New(to.Type().Elem()).Elem()
			d.decode(path.To(k), object[k], item)
			to.SetMapIndex(reflect.ValueOf(k), item)
		}
	case isList && to.Kind() == reflect.Slice:
		to.Set(reflect.MakeSlice(to.Type(), len(list), len(list)))
		for i, item := range list {
			d.decode(path.To(i), item, to.Index(i))
		}
	case reflect.TypeOf(v).Kind() == to.Kind():
		to.Set(reflect.ValueOf(v).Convert(to.Type()))
	default:
		d.problems.Add(path.String(), "is %s; pass %s", Describe(v), describeKind(to.Kind()))
	}
}

func (d *decoder) decodeStruct(path Path, object map[string]any, to reflect.Value) {
	fields := Fields(to.Type())
	names := slices.Sorted(maps.Keys(fields))
	for _, name := range slices.Sorted(maps.Keys(object)) {
		if _, ok := fields[name]; !ok && object[name] != nil && !strings.HasPrefix(name, "__") {
			d.problems.Add(path.To(name).String(), "is not an input; the inputs here are %s", strings.Join(names, ", "))
		}
	}
	for _, name := range names {
		switch field, v := fields[name], object[name]; {
		case v == nil && !field.Optional:
			d.problems.Add(path.To(name).String(), "is required; set it")
		case v == (Unknown{}) && field.Plain:
			d.problems.Add(path.To(name).String(),
				"decides which resources exist, so a preview must know it; pass a plain value, not an output")
		default:
			d.decode(path.To(name), v, to.FieldByIndex(field.Index))
		}
	}
}

// Describe names the type of v for a message, without showing the value.
func Describe(v any) string {
	if v == nil {
		return "null"
	}
	return describeKind(reflect.TypeOf(Reveal(v)).Kind())
}

func describeKind(k reflect.Kind) string {
	switch k {
	case reflect.Map, reflect.Struct:
		return "an object"
	case reflect.Slice:
		return "a list"
	case reflect.Int64:
		return "a whole number"
	case reflect.Float64:
		return "a number with a fraction"
	case reflect.Bool:
		return "a boolean"
	case reflect.Pointer:
		return "an asset or an archive"
	}
	return fmt.Sprintf("a %s", k)
}
