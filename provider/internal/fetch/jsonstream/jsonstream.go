// Package jsonstream walks a large JSON text while it arrives. A json.Decoder holds the whole of
// each value that it decodes, so these functions give it only the parts.
package jsonstream

import (
	"encoding/json"
	"fmt"
)

// Fields reads an object, and calls visit with each key. visit must read that key's value, or Skip it.
func Fields(d *json.Decoder, visit func(key string) error) error {
	return inside(d, '{', func() error {
		token, err := d.Token()
		if err != nil {
			return err
		}
		// The decoder refuses a key that is no string.
		key, _ := token.(string)
		return visit(key)
	})
}

// Items reads an array, and calls visit with each item.
func Items[T any](d *json.Decoder, visit func(*T)) error {
	return inside(d, '[', func() error {
		item := new(T)
		if err := d.Decode(item); err != nil {
			return err
		}
		visit(item)
		return nil
	})
}

// Skip reads a value that is not wanted.
func Skip(d *json.Decoder) error { return d.Decode(new(json.RawMessage)) }

// inside calls next until the object or the array is closed. As for json.Unmarshal, null is an empty one.
func inside(d *json.Decoder, opening json.Delim, next func() error) error {
	token, err := d.Token()
	if err != nil || token == nil {
		return err
	}
	if token != opening {
		return fmt.Errorf("the JSON lacks the %q that is expected before byte %d", opening, d.InputOffset())
	}
	for d.More() {
		if err := next(); err != nil {
			return err
		}
	}
	// More is also false when the text breaks off, which only the closing token shows.
	_, err = d.Token()
	return err
}
