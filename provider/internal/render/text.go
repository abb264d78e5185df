package render

import (
	"reflect"
	"regexp"
	"slices"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// yamlSyntax matches text that can end the scalar it is pasted into.
var yamlSyntax = regexp.MustCompile(`["\\\n\r\x{85}\x{2028}\x{2029}]|:(\s|$)|^\s*[\[{]`)

// checkText finds strings that the chart pastes unescaped, and that then break its YAML or add to
// it. base is nil if the render failed.
func (r *renderer) checkText(base *rendering) problem.List {
	var suspects []prop.Path
	prop.Walk(r.known(), func(path prop.Path, leaf any) {
		if text, ok := leaf.(string); ok && yamlSyntax.MatchString(text) {
			suspects = append(suspects, slices.Clone(path))
		}
	})
	if len(suspects) == 0 {
		return nil
	}
	// A failed render is the very symptom looked for. Render reports it if no suspect explains it.
	without := func(paths []prop.Path) *rendering {
		out, _ := r.build(r.varying(paths, func(path prop.Path) any { return standIn("text", path) }))
		return out
	}
	safe := without(suspects)
	if safe == nil || sameShape(base, safe) {
		return nil
	}

	var problems problem.List
	for i, path := range suspects {
		if !sameShape(without(slices.Concat(suspects[:i], suspects[i+1:])), safe) {
			problems.Add(path.String(), "the chart pastes this text into YAML without escaping it, where it breaks the "+
				`document or adds to it; remove its line breaks and ": ", or in env put a backslash before each " and \`)
		}
	}
	return problems
}

// sameShape reports whether two renders have the same objects, fields and list lengths.
func sameShape(a, b *rendering) bool {
	if a == nil {
		return false
	}
	shapes := func(g *rendering) (out []any) {
		for _, key := range g.keys() {
			out = append(out, mapTree(g.children[key].Object, func(prop.Path, any) any { return nil }))
		}
		return out
	}
	return reflect.DeepEqual(shapes(a), shapes(b))
}
