package values

import (
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// The chart's own values.yaml, comments included, is 20 KB and 4 levels deep.
const (
	// MaxBytes bounds a values file, and the text in a set of values.
	MaxBytes = 2 << 20
	maxDepth = 50
)

// CheckLimits refuses values that would fail only later, in the engine or in the cluster.
func CheckLimits(path string, v map[string]any) (problems problem.List) {
	var size, depth int
	prop.Walk(v, func(at prop.Path, leaf any) {
		text, _ := leaf.(string)
		size, depth = size+len(text), max(depth, len(at))
	})
	if size > MaxBytes {
		problems.Add(path, "holds more than %d MiB of text, the limit; put large data in a ConfigMap "+
			"and mount it with extraVolumes", MaxBytes>>20)
	}
	if depth > maxDepth {
		problems.Add(path, "nests more than %d levels deep, the limit; pass plain data", maxDepth)
	}
	return problems
}
