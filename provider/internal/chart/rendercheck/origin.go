package rendercheck

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// origin finds the value that a misfit came from, with no second render. The chart copies values
// whole, so it is the one that reads the same and whose path ends most like the misfit's.
func (r *report) origin(m misfit) (input string, given any) {
	wanted := fmt.Sprint(prop.Reveal(m.value))
	best, inputs := 0, []string{"values"}
	visit(nil, r.Given, func(path prop.Path, v any) {
		// Nulls are dropped from an object, so a map or a list may no longer read the same.
		same, alike := fmt.Sprint(prop.Reveal(v)) == wanted, isMap(v) && isMap(m.value) || isList(v) && isList(m.value)
		score := 2 * sharedEnd(path, m.path)
		if same {
			score++
		}
		switch {
		case !same && !alike, score == 0, score < best:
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

// visit calls f for all that is below v, maps and lists included.
func visit(path prop.Path, v any, f func(prop.Path, any)) {
	if len(path) > 0 {
		f(path, v)
	}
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
