package values

import (
	"runtime"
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
	assert.Empty(t, CheckLimits("values", map[string]any{"a": strings.Repeat("x", MaxBytes-len("a"))}))
}

func TestValuesOverALimitAreRefusedWithThatLimit(t *testing.T) {
	for reason, v := range map[string]map[string]any{
		"values: nests more than 50":           nest(maxDepth + 1),
		"values: holds more than 2 MiB":        {"a": strings.Repeat("x", MaxBytes+1)},
		"values: holds more than 50000 values": {"a": make([]any, maxItems)},
	} {
		assert.ErrorContains(t, CheckLimits("values", v).Err(), reason)
	}
}

func TestASmallFileThatStandsForMuchIsRefused(t *testing.T) {
	for reason, file := range map[string]string{
		"more than 2 MiB":        "a: &a\n  ? " + strings.Repeat("k", 500_000) + "\n  : 1\nb: [" + strings.Repeat("*a,", 2000) + "]",
		"more than 50000 values": "a: [" + strings.Repeat("1,", 1_000_000) + "]",
	} {
		_, err := ParseFile("big.yaml", []byte(file))
		assert.ErrorContains(t, err, "big.yaml holds "+reason)
	}
}

func TestAliasesAreNotWrittenOutBeforeTheyAreRefused(t *testing.T) {
	long := strings.Repeat("k", 500_000)
	for kind, anchored := range map[string]string{"a key": "{? " + long + " : 1}", "binary text": "!!binary " + long} {
		file := []byte("a: &a " + anchored + "\nb: [" + strings.Repeat("*a,", 200) + "]")
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := ParseFile("big.yaml", file)
		runtime.ReadMemStats(&after)
		assert.ErrorContains(t, err, "more than 2 MiB", kind)
		assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(20*len(file)), kind)
	}
}

func TestAFileAtTheLimitOfItemsPasses(t *testing.T) {
	// The file's map and the list are the two other items.
	_, err := ParseFile("big.yaml", []byte("a: ["+strings.Repeat("1,", maxItems-2)+"]"))
	assert.NoError(t, err)
}
