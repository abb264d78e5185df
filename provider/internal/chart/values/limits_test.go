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
	assert.Empty(t, CheckLimits("values", nest(maxDepth)))
	assert.Empty(t, CheckLimits("values", map[string]any{"a": strings.Repeat("x", MaxBytes)}))
}

func TestValuesOverALimitAreRefusedWithThatLimit(t *testing.T) {
	for reason, v := range map[string]map[string]any{
		"values: nests more than 50":    nest(maxDepth + 1),
		"values: holds more than 2 MiB": {"a": strings.Repeat("x", MaxBytes+1)},
	} {
		assert.ErrorContains(t, CheckLimits("values", v).Err(), reason)
	}
}
