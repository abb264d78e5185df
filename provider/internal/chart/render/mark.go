package render

import (
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// markDifferences applies mark to each part of marked at which base and other differ. marked is a
// copy of base that may have marks already.
func markDifferences(marked, base, other *rendering, mark func(any) any) {
	markTree(marked.facts, base.facts, other.facts, mark)
	for key, child := range base.children {
		if twin, found := other.children[key]; found {
			markTree(map[string]any(marked.children[key].Object), map[string]any(child.Object), map[string]any(twin.Object), mark)
		}
	}
}

func markTree(marked, base, other any, mark func(any) any) any {
	switch node := marked.(type) {
	case map[string]any:
		if fields, ok := other.(map[string]any); ok {
			for k := range node {
				node[k] = markTree(node[k], prop.At(base, k), fields[k], mark)
			}
			return node
		}
	case []any:
		if items, ok := other.([]any); ok && len(items) == len(node) {
			for i := range node {
				node[i] = markTree(node[i], prop.At(base, i), items[i], mark)
			}
			return node
		}
	default:
		if base == other {
			return marked
		}
	}
	return mark(marked)
}

// markContent applies mark to all of a child but what identifies it.
func markContent(child Child, mark func(any) any) {
	for k, v := range child.Object {
		if k != "apiVersion" && k != "kind" && k != "metadata" {
			child.Object[k] = mark(v)
		}
	}
	metadata := child.Object.Map("metadata")
	for k, v := range metadata {
		if k != "name" && k != "namespace" {
			metadata[k] = prop.Map(v, func(_ prop.Path, leaf any) any { return mark(leaf) })
		}
	}
}

// another returns a value of v's type that differs from it.
func another(v any, text string) any {
	switch value := v.(type) {
	case bool:
		return !value
	case int64:
		return value + 1
	case float64:
		return value + 1
	}
	return text
}
