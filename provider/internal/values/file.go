package values

import (
	"errors"
	"fmt"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ParseFile reads a values file as `helm -f` does, merging its documents in order, except that
// integers are int64 where Helm rounds them to float64. An error gives the file's name and the
// line, but never the content, which may be secret.
func ParseFile(name string, data []byte) (map[string]any, error) {
	if len(data) > MaxBytes {
		return nil, fmt.Errorf("%s is larger than %d MiB, the limit for a values file; check that it is "+
			"the right file", name, MaxBytes>>20)
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, fmt.Errorf("%s cannot be decoded; save it as UTF-8: %w", name, err)
	}
	documents, err := Documents(text)
	if err == nil {
		err = checkNumbers(text)
	}
	if err != nil {
		return nil, fmt.Errorf("%s, %w", name, err)
	}

	merged := map[string]any{}
	for _, document := range documents {
		mergeInto(merged, document)
	}
	if problems := CheckLimits(name, merged); len(problems) > 0 {
		return nil, errors.New(name + " " + problems[0].Reason)
	}
	return merged, nil
}
