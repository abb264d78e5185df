package rendercheck

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// origin finds the input that a field of an object came from, with no second render. The chart copies
// values whole, so the input is the one with equal content whose path ends most like the field's.
func (r *report) origin(field prop.Path, content any) (input string, given any) {
	best, inputs := 0, []string{"values"}
	visit(nil, prop.Reveal(r.Given), func(path prop.Path, v any) {
		// Nulls are dropped from an object, so a map or a list may no longer be equal.
		equal, sameKind := fmt.Sprint(v) == fmt.Sprint(content), isMap(v) && isMap(content) || isList(v) && isList(content)
		score := 2 * sharedEnd(path, field)
		if equal {
			score++
		}
		switch {
		case !equal && !sameKind, score == 0, score < best:
		case score == best:
			inputs = append(inputs, r.Input(path))
		default:
			best, inputs, given = score, []string{r.Input(path)}, v
		}
	})
	return strings.Join(inputs, " or "), given
}

// sharedEnd counts the last steps that two paths share. Any two indexes match, since the chart
// puts items of its own before the user's.
func sharedEnd(a, b prop.Path) (n int) {
	for ; n < min(len(a), len(b)); n++ {
		x, y := a[len(a)-1-n], b[len(b)-1-n]
		_, xIsIndex := x.(int)
		_, yIsIndex := y.(int)
		if x != y && (!xIsIndex || !yIsIndex) {
			break
		}
	}
	return n
}

// visit calls f for v and for all that is below it, maps and lists included.
func visit(path prop.Path, v any, f func(prop.Path, any)) {
	f(path, v)
	switch node := v.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(node)) {
			visit(path.To(key), node[key], f)
		}
	case []any:
		for i, item := range node {
			visit(path.To(i), item, f)
		}
	}
}
