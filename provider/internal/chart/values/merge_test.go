package values

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

type marker struct{ ids []int }

func trees(depth int) *rapid.Generator[map[string]any] {
	value := rapid.SampledFrom([]any{nil, "x", int64(1), false, []any{"a"}, []any{}, marker{[]int{1}}})
	if depth > 0 {
		value = rapid.OneOf(value, trees(depth-1).AsAny())
	}
	return rapid.MapOf(rapid.SampledFrom([]string{"a", "b", "c"}), value)
}

func TestMergeChangesNoInput(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		base, over := trees(3).Draw(t, "base"), trees(3).Draw(t, "over")
		baseBefore, overBefore := Copy(base), Copy(over)
		clear(Merge(base, over))
		require.Equal(t, baseBefore, base)
		require.Equal(t, overBefore, over)
	})
}

func TestMergedValuesCanBeEditedFreely(t *testing.T) {
	base, over := map[string]any{"a": map[string]any{}}, map[string]any{"b": []any{1}}
	merged := Merge(base, over)
	merged["a"].(map[string]any)["x"] = 1
	merged["b"].([]any)[0] = 2
	assert.Empty(t, base["a"])
	assert.Equal(t, []any{1}, over["b"])
	assert.NotNil(t, Merge(nil, nil))
}
