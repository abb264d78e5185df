package manifest

import (
	"reflect"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
)

// Normalize rewrites o as the API server will store it: without nulls, without the empty values that the server
// omits, and with quantities in canonical form. The Kubernetes provider compares its inputs with the stored object,
// so `cpu: 1000m` would otherwise differ from "1" at every preview.
func Normalize(o Object) {
	dropNulls(map[string]any(o))
	if o.Text("kind") == KindCRD {
		delete(o, "status")
		return
	}
	typed, err := scheme.Scheme.New(schema.FromAPIVersionAndKind(o.Text("apiVersion"), o.Text("kind")))
	// Leave two kinds of object as they are: a custom resource, which has no Go type here, and an invalid object,
	// whose fault the API server will explain.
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

// conform replaces the leaves of v with those of stored, and returns v. A field that stored lacks is kept unless it
// is empty, because the cluster may know fields that the Go types in this build do not.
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
