package kube

import (
	"context"
	"encoding/json"
	"io"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/fetch/jsonstream"
)

// A page is one reply to a list.
type page[T any] struct {
	metadata metav1.ListMeta
	items    []*T
}

// readPage decodes a reply while it arrives. The API server limits the number of objects in a page
// and not their size, so a page can take hundreds of MB even if it has only their metadata.
func readPage[T any](ctx context.Context, request *rest.Request) (p page[T], err error) {
	body, err := request.Stream(ctx)
	if err != nil {
		return p, err
	}
	defer func() { _ = body.Close() }()

	d := json.NewDecoder(body)
	err = jsonstream.Fields(d, func(key string) error {
		switch strings.ToLower(key) {
		case "metadata":
			return d.Decode(&p.metadata)
		case "items":
			return jsonstream.Items(d, func(item *T) {
				// In this annotation `kubectl apply`, Argo CD and others keep a copy of the whole
				// object, a Secret's data included. awslbc never reads it.
				if o, ok := any(item).(metav1.Object); ok {
					delete(o.GetAnnotations(), corev1.LastAppliedConfigAnnotation)
				}
				p.items = append(p.items, item)
			})
		}
		return jsonstream.Skip(d)
	})
	if err == nil {
		// A connection is used again only if its reply has been read to the end.
		_, _ = io.Copy(io.Discard, body)
	}
	return p, err
}
