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

var (
	errNotMap    = errors.New("expected a map of `key: value` lines; check for a missing space after a colon")
	errAliases   = errors.New("aliases expand to too much data; write the values out")
	errNotFinite = errors.New("infinity and NaN are not valid numbers here; put the value in quotes")
	errNullKey   = errors.New("a key is empty or null; put it in quotes")
)

// Documents decodes the maps in a UTF-8 YAML stream, skipping empty documents. The dialect is
// that of Helm and Kubernetes, YAML 1.1, in which `yes` is true. The results hold only maps with
// string keys, lists, strings, booleans, int64, float64 and nil. An error starts with the line
// and quotes nothing from the text.
func Documents(text []byte) ([]map[string]any, error) {
	documents, err := decode(text)
	if err != nil {
		return nil, describe(text, err)
	}
	return documents, nil
}

func decode(text []byte) ([]map[string]any, error) {
	var documents []map[string]any
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	convert := converter{budget: 2*len(text) + MaxBytes}
	for {
		var raw any
		if err := decoder.Decode(&raw); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, err
		}
		if raw == nil {
			continue
		}
		rawMap, ok := raw.(map[any]any)
		if !ok {
			return nil, errNotMap
		}
		document, err := convert.mapping(rawMap)
		if err != nil {
			return nil, err
		}
		documents = append(documents, document)
	}
}

// converter turns the parser's types into JSON's. The parser bounds the nodes that aliases add,
// but not their bytes, so one long string repeated by alias needs the budget.
type converter struct{ budget int }

func (c *converter) value(raw any) (any, error) {
	switch raw := raw.(type) {
	case map[any]any:
		return c.mapping(raw)
	case []any:
		list := make([]any, len(raw))
		for i, item := range raw {
			var err error
			if list[i], err = c.value(item); err != nil {
				return nil, err
			}
		}
		return list, nil
	case string:
		return raw, c.spend(raw)
	case int:
		return int64(raw), nil
	case uint64:
		return float64(raw), nil
	case float64:
		if math.IsInf(raw, 0) || math.IsNaN(raw) {
			return nil, errNotFinite
		}
	case time.Time:
		return raw.Format(time.RFC3339Nano), nil
	}
	return raw, nil
}

func (c *converter) mapping(raw map[any]any) (map[string]any, error) {
	converted := make(map[string]any, len(raw))
	for rawKey, item := range raw {
		var key string
		switch rawKey := rawKey.(type) {
		case nil:
			return nil, errNullKey
		case string:
			key = rawKey
		case float64:
			key = strconv.FormatFloat(rawKey, 'g', -1, 32)
		default:
			key = fmt.Sprint(rawKey)
		}
		// Of 1 and "1" the string wins, so that map order cannot decide.
		if _, hasString := raw[key]; hasString && rawKey != key {
			continue
		}
		err := c.spend(key)
		if err == nil {
			converted[key], err = c.value(item)
		}
		if err != nil {
			return nil, err
		}
	}
	return converted, nil
}

func (c *converter) spend(text string) error {
	if c.budget -= len(text); c.budget < 0 {
		return errAliases
	}
	return nil
}
