package valuecheck

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// maxUnread keeps another chart's values file from burying the rest of Pulumi's output.
const maxUnread = 20

// Unread returns a warning for each key in values that the chart never reads, with the nearest
// key that it does. Leaves may be of any type.
func Unread(c *chart.Chart, values map[string]any) (warnings problem.List) {
	root := keysOf(c)
	// A value may be a template itself, as in clusterName: "{{ .Values.global.cluster }}".
	prop.Walk(values, func(_ prop.Path, leaf any) {
		if text, _ := leaf.(string); strings.Contains(text, ".Values") {
			root.scan(text)
		}
	})

	var visit func(path prop.Path, given map[string]any, read *key)
	visit = func(path prop.Path, given map[string]any, read *key) {
		if read.whole || len(read.children) == 0 {
			return
		}
		defaults, _ := prop.At(c.Defaults(), path...).(map[string]any)
		for _, name := range slices.Sorted(maps.Keys(given)) {
			here := path.To(name)
			switch fallback, declared := defaults[name]; {
			case read.children[name] != nil:
				inner, _ := given[name].(map[string]any)
				visit(here, inner, read.children[name])
			case declared && fmt.Sprint(given[name]) == fmt.Sprint(fallback):
				// People start from a copy of values.yaml, dead keys and all.
			default:
				warnings.Add(InputAt(here), "chart %s does not read this key, so it has no effect; %s",
					c.Version(), advise(root, read, path, name))
			}
		}
	}
	visit(nil, values, root)

	if more := len(warnings) - maxUnread; more > 0 {
		warnings = warnings[:maxUnread]
		warnings.Add("values", "%d more keys have no effect; check that these values are meant for this chart", more)
	}
	return warnings
}
