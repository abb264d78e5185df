// Package prop holds Pulumi property values as plain Go trees.
//
// A tree is made of map[string]any, []any, string, bool, int64, float64 and nil, and of two marks:
// Secret and Unknown. Unlike a pulumi.Output, it can be inspected at preview.
package prop

import (
	"encoding/json"
	"math"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/util/contract"
)

// Secret marks a value that must be encrypted in state and hidden in diffs.
type Secret struct{ Value any }

// String keeps a secret out of any message that prints it by mistake.
func (Secret) String() string { return "[secret]" }

// Unknown marks a value that a preview cannot know.
type Unknown struct{}

// FromMap converts the engine's properties to a tree. Assets stay *resource.Asset.
func FromMap(m resource.PropertyMap) map[string]any { return m.MapRepl(nil, convert) }

// convert handles the values that MapRepl would not turn into parts of a tree by itself.
func convert(v resource.PropertyValue) (tree any, handled bool) {
	switch value := v.V.(type) {
	case resource.Computed:
		return Unknown{}, true
	case resource.Output:
		if !value.Known {
			return Unknown{}, true
		}
		if tree = value.Element.MapRepl(nil, convert); value.Secret {
			tree = Conceal(tree)
		}
		return tree, true
	case *resource.Secret:
		return Conceal(value.Element.MapRepl(nil, convert)), true
	case float64:
		// The engine has only floats, and a template would print a large whole number as 1.23456789012e+11.
		return int64(value), value == math.Trunc(value) && math.Abs(value) <= 1<<53
	}
	return nil, false
}

// Conceal marks every leaf of v secret. Only leaves are marked, never maps or lists, so that trees can be merged.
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
	contract.AssertNoErrorf(viaJSON(v, &tree), "a value that is not JSON")
	return tree
}

// ToJSON fills target from a tree that has no unknowns, by way of its JSON form.
func ToJSON(tree, target any) error { return viaJSON(Reveal(tree), target) }

func viaJSON(v, target any) error {
	encoded, err := json.Marshal(v)
	if err != nil {
		return err
	}
	return json.Unmarshal(encoded, target)
}
