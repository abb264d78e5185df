package prop

import (
	"maps"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
)

// Path leads to a value through map keys (string) and list indexes (int).
type Path []any

// String writes the path as Pulumi does: values.tolerations[0].key.
func (p Path) String() string { return resource.PropertyPath(p).String() }

// To returns a longer path that shares no memory with p.
func (p Path) To(step any) Path { return append(slices.Clip(p), step) }

// At returns the value at the path, or nil. A path that leads through an Unknown gives Unknown.
func At(v any, path ...any) any {
	for _, step := range path {
		switch node := v.(type) {
		case Unknown:
			return node
		case map[string]any:
			key, _ := step.(string)
			v = node[key]
		case []any:
			i, ok := step.(int)
			if !ok || i >= len(node) {
				return nil
			}
			v = node[i]
		default:
			return nil
		}
	}
	return v
}

// Map returns a copy of v with each leaf replaced by f's result. It visits the leaves in a fixed order. The path is
// valid only during the call of f.
func Map(v any, f func(path Path, leaf any) any) any { return mapAt(make(Path, 0, 16), v, f) }

func mapAt(path Path, v any, f func(Path, any) any) any {
	switch node := v.(type) {
	case map[string]any:
		out := make(map[string]any, len(node))
		for _, k := range slices.Sorted(maps.Keys(node)) {
			out[k] = mapAt(append(path, k), node[k], f)
		}
		return out
	case []any:
		out := make([]any, len(node))
		for i, item := range node {
			out[i] = mapAt(append(path, i), item, f)
		}
		return out
	}
	return f(path, v)
}

// Walk visits the leaves of v in a fixed order. The path is valid only during the call of visit.
func Walk(v any, visit func(path Path, leaf any)) {
	Map(v, func(path Path, leaf any) any {
		visit(path, leaf)
		return nil
	})
}

// KeyByName turns each list of items with distinct names into a map, so that their order is no difference. It edits v.
func KeyByName(v any) any {
	switch node := v.(type) {
	case map[string]any:
		for key, item := range node {
			node[key] = KeyByName(item)
		}
	case []any:
		byName := map[string]any{}
		for i, item := range node {
			node[i] = KeyByName(item)
			if name, named := Reveal(At(item, "name")).(string); named {
				byName[name] = item
			}
		}
		if len(byName) == len(node) {
			return byName
		}
	}
	return v
}
