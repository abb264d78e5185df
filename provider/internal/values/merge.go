// Package values reads and merges chart values as Helm does, but keeps integers exact.
// It does no I/O.
package values

// Merge lays over on top of base as `helm -f` does: maps merge key by key, and anything else,
// lists included, replaces what was there. A null is kept, for it must still remove the chart's
// default. The result shares no map or list with the arguments.
func Merge(base, over map[string]any) map[string]any {
	merged := Copy(base)
	mergeInto(merged, over)
	return merged
}

func mergeInto(dst, over map[string]any) {
	for key, value := range over {
		below, belowIsMap := dst[key].(map[string]any)
		above, aboveIsMap := value.(map[string]any)
		if belowIsMap && aboveIsMap {
			mergeInto(below, above)
		} else {
			dst[key] = copyValue(value)
		}
	}
}

// Copy returns a copy that shares no map or list with m. It is never nil.
func Copy(m map[string]any) map[string]any {
	copied := make(map[string]any, len(m))
	for key, value := range m {
		copied[key] = copyValue(value)
	}
	return copied
}

func copyValue(value any) any {
	switch value := value.(type) {
	case map[string]any:
		return Copy(value)
	case []any:
		copied := make([]any, len(value))
		for i, item := range value {
			copied[i] = copyValue(item)
		}
		return copied
	default:
		return value
	}
}
