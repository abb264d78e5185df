package values

import (
	"fmt"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
)

// The chart's own values.yaml, comments included, is 20 KB and 4 levels deep.
const (
	// MaxBytes bounds a values file, and the text in a set of values.
	MaxBytes = 2 << 20
	maxDepth = 50
	maxItems = 50_000
)

// CheckLimits refuses values that would fail only later, in the engine or in the cluster.
func CheckLimits(path string, v map[string]any) (problems problem.List) {
	if err := checkLimits(v); err != nil {
		problems.Add(path, "%v", err)
	}
	return problems
}

func checkLimits(v map[string]any) error {
	var total extent
	total.add(v, 0)
	switch {
	case total.bytes > MaxBytes:
		return fmt.Errorf("holds more than %d MiB of text, the limit; put large data in a ConfigMap and mount it with extraVolumes", MaxBytes>>20)
	case total.items > maxItems:
		return fmt.Errorf("holds more than %d values, the limit; put large data in a ConfigMap and mount it with extraVolumes", maxItems)
	case total.depth > maxDepth:
		return fmt.Errorf("nests more than %d levels deep, the limit; pass plain data", maxDepth)
	}
	return nil
}

// extent is how large values are once their aliases are written out. Keys count as text.
type extent struct{ bytes, items, depth int }

func (e *extent) add(v any, depth int) {
	e.items++
	e.depth = max(e.depth, depth)
	switch node := v.(type) {
	case string:
		e.bytes += len(node)
	case map[string]any:
		for key, item := range node {
			e.bytes += len(key)
			e.add(item, depth+1)
		}
	case []any:
		for _, item := range node {
			e.add(item, depth+1)
		}
	}
}
