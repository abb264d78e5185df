package manifest

import (
	"reflect"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
)

// Normalize rewrites o as the API server will store it: no nulls, no empty values that it omits,
// quantities in canonical form. The provider compares its inputs with the stored object, so
// `cpu: 1000m` would differ from "1" at every preview.
func Normalize(o Object) {
	dropNulls(map[string]any(o))
	if o.Text("kind") == KindCRD {
		delete(o, "status")
		return
	}
	typed, err := scheme.Scheme.New(schema.FromAPIVersionAndKind(o.Text("apiVersion"), o.Text("kind")))
	// A custom resource has no Go type, and the API server explains an invalid object best.
	if err != nil || runtime.DefaultUnstructuredConverter.FromUnstructured(o, typed) != nil {
		return
	}
	if stored, err := runtime.DefaultUnstructuredConverter.ToUnstructured(typed); err == nil {
		conform(map[string]any(o), stored)
	}
}

func dropNulls(v any) {
	switch node := v.(type) {
	case map[string]any:
		for k, item := range node {
			if item == nil {
				delete(node, k)
			}
			dropNulls(item)
		}
	case []any:
		for _, item := range node {
			dropNulls(item)
		}
	}
}

// conform returns v with the leaves of stored. A field that stored lacks stays unless it is empty:
// the cluster may be newer than this build.
func conform(v, stored any) any {
	switch node := v.(type) {
	case map[string]any:
		fields, _ := stored.(map[string]any)
		for k, item := range node {
			if fields[k] != nil {
				node[k] = conform(item, fields[k])
			} else if empty(item) {
				delete(node, k)
			}
		}
		return node
	case []any:
		if items, ok := stored.([]any); ok && len(items) == len(node) {
			for i := range node {
				node[i] = conform(node[i], items[i])
			}
		}
		return node
	}
	return stored
}

func empty(v any) bool {
	r := reflect.ValueOf(v)
	return r.IsZero() || (r.Kind() == reflect.Map || r.Kind() == reflect.Slice) && r.Len() == 0
}
