package values

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func nest(depth int) map[string]any {
	if depth == 1 {
		return map[string]any{"a": marker{}}
	}
	return map[string]any{"a": nest(depth - 1)}
}

func TestValuesAtTheLimitsPass(t *testing.T) {
	assert.Empty(t, CheckLimits("values", nil))
	assert.Empty(t, CheckLimits("values", nest(MaxDepth)))
	assert.Empty(t, CheckLimits("values", map[string]any{"a": strings.Repeat("x", MaxBytes-1)}))
	assert.Empty(t, CheckLimits("values", map[string]any{"a": make([]any, MaxEntries-1)}))
}

func TestValuesOverALimitAreRefusedWithThatLimit(t *testing.T) {
	cycle := map[string]any{}
	cycle["a"] = cycle
	for reason, v := range map[string]map[string]any{
		"values: nests more than 50":    nest(MaxDepth + 1),
		"contains itself":               cycle,
		"values: holds more than 2 MiB": {"a": strings.Repeat("x", MaxBytes)},
		"values: has more than 100000":  {"a": make([]any, MaxEntries)},
	} {
		assert.ErrorContains(t, CheckLimits("values", v).Err(), reason)
	}
}
