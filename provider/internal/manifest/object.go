// Package manifest works on rendered Kubernetes objects: it finds the controller's parts among
// them, transforms them and orders them. It does no I/O.
package manifest

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"

	"github.com/pulumi/pulumi/sdk/v3/go/common/util/contract"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// Object is one Kubernetes object, as a prop tree.
type Object map[string]any

// Ref returns the object's identity.
func (o Object) Ref() Ref {
	return Ref{o.Text("apiVersion"), o.Text("kind"), o.Text("metadata", "namespace"), o.Text("metadata", "name")}
}

// At returns the value at the path, or nil.
func (o Object) At(path ...any) any { return prop.At(map[string]any(o), path...) }

// Text returns the string at the path, or "".
func (o Object) Text(path ...any) string {
	s, _ := o.At(path...).(string)
	return s
}

// Texts returns the strings in the list at the path.
func (o Object) Texts(path ...any) []string { return itemsOf[string](o.At(path...)) }

func itemsOf[T any](v any) (items []T) {
	list, _ := v.([]any)
	for _, item := range list {
		if typed, ok := item.(T); ok {
			items = append(items, typed)
		}
	}
	return items
}

// Map returns the map at the path, or nil. It shares memory with o.
func (o Object) Map(path ...any) Object {
	m, _ := o.At(path...).(map[string]any)
	return m
}

// Items returns the maps in the list at the path. They share memory with o.
func (o Object) Items(path ...any) (items []Object) {
	for _, item := range itemsOf[map[string]any](o.At(path...)) {
		items = append(items, item)
	}
	return items
}

// Set writes the value at the path, and makes the maps that lead to it.
func (o Object) Set(value any, path ...string) {
	node, last := o, len(path)-1
	for _, key := range path[:last] {
		if node.Map(key) == nil {
			node[key] = map[string]any{}
		}
		node = node.Map(key)
	}
	node[path[last]] = value
}

// Annotate sets an annotation.
func (o Object) Annotate(key string, value any) { o.Set(value, "metadata", "annotations", key) }

// Annotation returns an annotation, or "".
func (o Object) Annotation(key string) string { return o.Text("metadata", "annotations", key) }

// Digest returns a short hash of values that encode as JSON. The names of Secrets and of IAM children contain it, so
// its result must never change.
func Digest(values ...any) string {
	encoded, err := json.Marshal(values)
	contract.AssertNoErrorf(err, "digest of a value that is not JSON")
	sum := sha256.Sum256(encoded)
	return hex.EncodeToString(sum[:5])
}
