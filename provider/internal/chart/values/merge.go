// Package values reads and merges chart values as Helm does, but keeps integers exact.
// It does no I/O.
package values

import (
	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// Merge lays over on top of base as `helm -f` does: maps merge key by key, and anything else,
// lists included, replaces what was there. A null is kept, because it must still remove the chart's
// default. The result shares no map or list with the arguments.
func Merge(base, over map[string]any) map[string]any { return Copy(loader.MergeMaps(base, over)) }

// Copy returns a copy that shares no map or list with m. It is never nil.
func Copy(m map[string]any) map[string]any {
	return prop.Map(m, func(_ prop.Path, leaf any) any { return leaf }).(map[string]any)
}
