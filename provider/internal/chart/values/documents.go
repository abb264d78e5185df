package values

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"time"

	"go.yaml.in/yaml/v2"
)

// Documents decodes the maps in a YAML stream, skipping empty documents. The dialect is that of
// Helm and Kubernetes, YAML 1.1, in which `yes` is true. The results hold only maps with string
// keys, lists, strings, booleans, int64, float64 and nil. An error quotes nothing from the text.
func Documents(text []byte) (documents []map[string]any, err error) {
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); err == nil; {
		var raw map[any]any
		if fault := decoder.Decode(&raw); errors.Is(fault, io.EOF) {
			return documents, nil
		} else if fault != nil {
			return nil, describe(fault)
		}
		if raw != nil {
			documents = append(documents, convert(raw, &err).(map[string]any))
		}
	}
	return nil, err
}

// convert turns the parser's types into JSON's, and sets err at a value that JSON cannot hold.
// Helm goes through JSON's text instead, which is slower and rounds the integers.
func convert(raw any, err *error) any {
	switch raw := raw.(type) {
	case map[any]any:
		converted := make(map[string]any, len(raw))
		for rawKey, item := range raw {
			key := fmt.Sprint(rawKey)
			if number, ok := rawKey.(float64); ok {
				key = strconv.FormatFloat(number, 'g', -1, 32)
			} else if rawKey == nil {
				*err = errors.New("a key is empty or null; put it in quotes")
			}
			// Of 1 and "1" the string wins, so that map order cannot decide.
			if _, hasString := raw[key]; !hasString || rawKey == key {
				converted[key] = convert(item, err)
			}
		}
		return converted
	case []any:
		for i, item := range raw {
			raw[i] = convert(item, err)
		}
	case int:
		return int64(raw)
	case uint64:
		return float64(raw)
	case float64:
		if math.IsInf(raw, 0) || math.IsNaN(raw) {
			*err = errors.New(".inf and .nan are not valid numbers here; put the value in quotes")
		}
	case time.Time:
		return raw.Format(time.RFC3339Nano)
	}
	return raw
}
