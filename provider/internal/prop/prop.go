// Package prop holds Pulumi property values as plain Go trees.
//
// A tree is made of map[string]any, []any, string, bool, int64, float64 and nil, and of two marks:
// Secret and Unknown. Unlike a pulumi.Output, it can be inspected at preview.
package prop

import (
	"encoding/json"
	"math"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
)

// Secret marks a value that must be encrypted in state and hidden in diffs.
type Secret struct{ Value any }

// String keeps a secret out of any message that prints it by mistake.
func (Secret) String() string { return "[secret]" }

// Unknown marks a value that a preview cannot know.
type Unknown struct{}

// FromMap converts the engine's properties. Assets stay *resource.Asset.
func FromMap(m resource.PropertyMap) map[string]any {
	out := make(map[string]any, len(m))
	for k, v := range m {
		out[string(k)] = from(v)
	}
	return out
}

func from(v resource.PropertyValue) any {
	switch {
	case v.IsComputed():
		return Unknown{}
	case v.IsOutput():
		o := v.OutputValue()
		if !o.Known {
			return Unknown{}
		}
		if o.Secret {
			return Conceal(from(o.Element))
		}
		return from(o.Element)
	case v.IsSecret():
		return Conceal(from(v.SecretValue().Element))
	case v.IsObject():
		return FromMap(v.ObjectValue())
	case v.IsArray():
		out := make([]any, len(v.ArrayValue()))
		for i, item := range v.ArrayValue() {
			out[i] = from(item)
		}
		return out
	case v.IsNumber():
		// The engine has only floats, which a template prints as 1.23456789012e+11.
		if n := v.NumberValue(); n == math.Trunc(n) && math.Abs(n) <= 1<<53 {
			return int64(n)
		}
	}
	return v.V
}

// Conceal marks every leaf of v secret. Marks on leaves, not on maps, let trees be merged.
func Conceal(v any) any {
	return Map(v, func(_ Path, leaf any) any {
		switch leaf.(type) {
		case nil, Secret, Unknown:
			return leaf
		}
		return Secret{leaf}
	})
}

// Reveal returns v without its Secret marks.
func Reveal(v any) any {
	return Map(v, func(_ Path, leaf any) any {
		if s, ok := leaf.(Secret); ok {
			return Reveal(s.Value)
		}
		return leaf
	})
}

// Has reports whether a leaf of v is a T.
func Has[T any](v any) bool {
	found := false
	Walk(v, func(_ Path, leaf any) {
		_, is := leaf.(T)
		found = found || is
	})
	return found
}

// FromJSON converts a value to a tree by way of its JSON form.
func FromJSON(v any) (tree any) {
	encoded, err := json.Marshal(v)
	if err == nil {
		err = json.Unmarshal(encoded, &tree)
	}
	if err != nil {
		panic("a value that is not JSON: " + err.Error())
	}
	return tree
}

// ToJSON fills target from a tree that has no unknowns, by way of its JSON form.
func ToJSON(tree, target any) error {
	encoded, err := json.Marshal(Reveal(tree))
	if err != nil {
		return err
	}
	return json.Unmarshal(encoded, target)
}
