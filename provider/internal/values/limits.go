package values

import "github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"

// The chart's own values.yaml, comments included, is 20 KB with under 200 entries, 4 levels deep.
const (
	// MaxBytes bounds a values file, and the text in a set of values.
	MaxBytes = 2 << 20
	// MaxEntries bounds the number of keys and list items, at all levels together.
	MaxEntries = 100_000
	// MaxDepth bounds how deep maps and lists nest. The top-level map is level 1.
	MaxDepth = 50
)

// CheckLimits reports the first limit that v exceeds, and looks no further.
func CheckLimits(path string, v map[string]any) problem.List {
	var (
		problems problem.List
		size     measure
	)
	switch {
	case size.fits(v, 1):
	case size.bytes > MaxBytes:
		problems.Add(path, "holds more than %d MiB of text, the limit; put large data in a ConfigMap "+
			"and mount it with extraVolumes", MaxBytes>>20)
	case size.entries > MaxEntries:
		problems.Add(path, "has more than %d keys and list items, the limit; pass only the values that "+
			"differ from the chart's defaults", MaxEntries)
	default:
		problems.Add(path, "nests more than %d levels deep, the limit; pass plain data, and check that "+
			"no map contains itself", MaxDepth)
	}
	return problems
}

type measure struct{ bytes, entries int }

func (m *measure) fits(value any, depth int) bool {
	switch value := value.(type) {
	case string:
		m.bytes += len(value)
	case map[string]any:
		m.entries += len(value)
		if depth > MaxDepth {
			return false
		}
		for key, item := range value {
			m.bytes += len(key)
			if !m.fits(item, depth+1) {
				return false
			}
		}
	case []any:
		m.entries += len(value)
		if depth > MaxDepth {
			return false
		}
		for _, item := range value {
			if !m.fits(item, depth+1) {
				return false
			}
		}
	}
	return m.bytes <= MaxBytes && m.entries <= MaxEntries
}
