package prop

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
)

// Decode fills the struct that target points to, and reports every value that does not fit.
//
// Each field has the tag `pulumi:"name"`. Add ",optional" if the input may be left out, and ",plain" if a preview
// must know it. A field of type Value keeps the input's marks, and a field of type any gets the tree as it is. In any
// other field a secret is revealed, and an unknown leaves the zero value.
func Decode(tree map[string]any, target any) (problems problem.List) {
	decode(&problems, nil, tree, reflect.ValueOf(target).Elem())
	return problems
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
			fields[parts[0]] = Field{f, slices.Contains(parts, "optional"), slices.Contains(parts, "plain")}
		}
	}
	return fields
}

func decode(problems *problem.List, path Path, v any, to reflect.Value) {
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
			decode(problems, path, v, reflect.ValueOf(target).Elem())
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
		decodeStruct(problems, path, object, to)
	case isObject && to.Kind() == reflect.Map:
		to.Set(reflect.MakeMap(to.Type()))
		for _, k := range slices.Sorted(maps.Keys(object)) {
			item := reflect.New(to.Type().Elem()).Elem()
			decode(problems, path.To(k), object[k], item)
			to.SetMapIndex(reflect.ValueOf(k), item)
		}
	case isList && to.Kind() == reflect.Slice:
		to.Set(reflect.MakeSlice(to.Type(), len(list), len(list)))
		for i, item := range list {
			decode(problems, path.To(i), item, to.Index(i))
		}
	case reflect.TypeOf(v).Kind() == to.Kind():
		to.Set(reflect.ValueOf(v).Convert(to.Type()))
	default:
		problems.Add(path.String(), "is %s; pass %s", Describe(v), describeKind(to.Kind()))
	}
}

func decodeStruct(problems *problem.List, path Path, object map[string]any, to reflect.Value) {
	fields := Fields(to.Type())
	names := slices.Sorted(maps.Keys(fields))
	for _, name := range slices.Sorted(maps.Keys(object)) {
		if _, ok := fields[name]; !ok && object[name] != nil && !strings.HasPrefix(name, "__") {
			problems.Add(path.To(name).String(), "is not an input; the inputs here are %s", strings.Join(names, ", "))
		}
	}
	for _, name := range names {
		switch field, v := fields[name], object[name]; {
		case v == nil && !field.Optional:
			problems.Add(path.To(name).String(), "is required; set it")
		case v == (Unknown{}) && field.Plain:
			problems.Add(path.To(name).String(),
				"decides which resources exist, so a preview must know it; pass a plain value, not an output")
		default:
			decode(problems, path.To(name), v, to.FieldByIndex(field.Index))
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
	return "a " + k.String()
}
