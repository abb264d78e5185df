package kube

import (
	"context"
	"encoding/json"

	"k8s.io/apimachinery/pkg/watch"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// EverWas reports whether an object has met the test at any time after a resourceVersion, even if
// it has been deleted since. An API server remembers only the last minutes, so false proves nothing.
func EverWas[T any](ctx context.Context, c *Client, ref manifest.Ref, since string, test func(*T) bool) bool {
	path, err := c.pathOf(ctx, ref.Named(ref.Namespace, ""))
	if err != nil {
		return false
	}
	// A watch first replays the changes since the resourceVersion. The timeout ends it if none of them meets the test.
	stream, err := c.rest.Get().AbsPath(path).Param("watch", "true").Param("timeoutSeconds", "1").
		Param("fieldSelector", "metadata.name="+ref.Name).Param("resourceVersion", since).Stream(ctx)
	if err != nil {
		return false
	}
	defer func() { _ = stream.Close() }()

	for events := json.NewDecoder(stream); ; {
		var event struct {
			Type   watch.EventType
			Object T
		}
		if events.Decode(&event) != nil || event.Type == watch.Error {
			return false
		}
		if test(&event.Object) {
			return true
		}
	}
}
