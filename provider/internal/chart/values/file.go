package values

import (
	"fmt"
)

// ParseFile reads a values file as `helm -f` does, merging its documents in order, except that
// integers are int64 where Helm rounds them to float64. The file may have a BOM or be UTF-16. An
// error gives the file's name, but never the content, which may be secret.
func ParseFile(name string, data []byte) (map[string]any, error) {
	if len(data) > MaxBytes {
		return nil, fmt.Errorf("%s is larger than %d MiB, the limit for a values file; check that it is "+
			"the right file", name, MaxBytes>>20)
	}
	if err := checkUndecoded(data); err != nil {
		return nil, fmt.Errorf("%s %w", name, err)
	}
	documents, err := Documents(data)
	if err != nil {
		return nil, fmt.Errorf("%s, %w", name, err)
	}
	merged := map[string]any{}
	for _, document := range documents {
		merged = Merge(merged, document)
	}
	// `helm get values` puts one of these headings above its YAML.
	delete(merged, "USER-SUPPLIED VALUES")
	delete(merged, "COMPUTED VALUES")
	return merged, nil
}
