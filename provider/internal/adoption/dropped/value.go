package dropped

import (
	"maps"
	"slices"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/settings"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/values"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// A value is one chart value that Helm sets as a whole: a list, or a leaf of a map.
type value struct {
	path    prop.Path
	content any
}

// split lists the values in a tree, which lies at path.
func split(path prop.Path, tree any) (list []value) {
	entries, isMap := tree.(map[string]any)
	if !isMap {
		return []value{{path, tree}}
	}
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		list = append(list, split(path.To(key), entries[key])...)
	}
	return list
}

// merge returns base with the values laid over it.
func merge(base map[string]any, list ...value) map[string]any {
	for _, v := range list {
		tree := v.content
		for _, key := range slices.Backward(v.path) {
			tree = map[string]any{key.(string): tree}
		}
		base = values.Merge(base, tree.(map[string]any))
	}
	return base
}

// isGiven reports whether the inputs have their own setting for a value. A blank
// counts only if it removes a default, since a copy of values.yaml is full of blanks.
func (r Request) isGiven(v value) bool {
	has := func(tree map[string]any) bool { return !settings.IsBlank(prop.At(tree, v.path...)) }
	return has(r.Given) || has(r.Defaults) && !has(values.Merge(r.Defaults, r.Given))
}
