package cluster

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
)

var (
	events          = schema.GroupVersionResource{Version: "v1", Resource: "events"}
	nodes           = schema.GroupVersionResource{Version: "v1", Resource: "nodes"}
	pods            = schema.GroupVersionResource{Version: "v1", Resource: "pods"}
	secrets         = schema.GroupVersionResource{Version: "v1", Resource: "secrets"}
	serviceAccounts = schema.GroupVersionResource{Version: "v1", Resource: "serviceaccounts"}
	services        = schema.GroupVersionResource{Version: "v1", Resource: "services"}
)

// retryInterval paces the stand-in kubelet's retries, which are far quicker than a real one's.
const retryInterval = 250 * time.Millisecond

// create sends a typed object through the dynamic client, since the typed clients take minutes
// to compile. The object must state its apiVersion and kind.
func create[T any](ctx context.Context, client dynamic.ResourceInterface, object *T, subresource ...string) (*T, error) {
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	if err != nil {
		return nil, err
	}
	created, err := client.Create(ctx, &unstructured.Unstructured{Object: content}, metav1.CreateOptions{}, subresource...)
	if err != nil {
		return nil, err
	}
	return decode[T](created)
}

func decode[T any](object *unstructured.Unstructured) (*T, error) {
	typed := new(T)
	return typed, runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, typed)
}

// follow reports the objects that exist and then every change to them, until the context ends.
func follow[T any](ctx context.Context, client dynamic.ResourceInterface, fieldSelector string, on func(object *T, deleted bool)) {
	// From version "0" a watch starts with the current objects, and needs nothing of etcd.
	options := metav1.ListOptions{FieldSelector: fieldSelector, ResourceVersion: "0"}
	for ok := true; ok; ok = sleep(ctx, retryInterval) {
		watcher, err := client.Watch(ctx, options)
		if err != nil {
			continue
		}
		for event := range watcher.ResultChan() {
			object, isObject := event.Object.(*unstructured.Unstructured)
			if event.Type == watch.Error || !isObject {
				options.ResourceVersion = "0"
				break
			}
			options.ResourceVersion = object.GetResourceVersion()
			if typed, err := decode[T](object); err == nil {
				on(typed, event.Type == watch.Deleted)
			}
		}
		watcher.Stop()
	}
}
