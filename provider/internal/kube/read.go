package kube

import (
	"context"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/parallel"
)

const pageSize = "500"

// Meta is any object, read for its metadata alone.
type Meta = metav1.PartialObjectMetadata

// Get returns the object, or nil if it or its kind does not exist.
func Get[T any](ctx context.Context, c *Client, ref manifest.Ref) (o *T, err error) {
	request := c.rest.Get()
	if _, onlyMeta := any(o).(*Meta); onlyMeta {
		request.SetHeader("Accept", "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json")
	}
	err = c.sendTo(ctx, "reading "+ref.String(), ref, request, &o)
	return o, ignoreNotFound(err)
}

// GetAll reads the objects in parallel, and returns those that exist.
func GetAll[T any](ctx context.Context, c *Client, refs []manifest.Ref) (map[manifest.Ref]*T, error) {
	objects, err := parallel.Map(refs, func(ref manifest.Ref) (*T, error) { return Get[T](ctx, c, ref) })
	found := map[manifest.Ref]*T{}
	for i, o := range objects {
		if o != nil {
			found[refs[i]] = o
		}
	}
	return found, err
}

// Selector narrows a list by labels and by fields.
type Selector struct{ Labels, Fields string }

// Each visits the objects of a kind a page at a time, in kind's namespace if it has one. A kind that
// is not served at that API version is an error; see Served. The objects lack kubectl's
// last-applied-configuration annotation, so do not write them back.
func Each[T any](ctx context.Context, c *Client, kind manifest.Ref, selector Selector, visit func(*T)) error {
	path, err := c.pathOf(ctx, kind)
	if err != nil {
		return err
	}
	for next := ""; ; {
		var reply page[T]
		request := c.rest.Get().AbsPath(path).Param("limit", pageSize).Param("continue", next).
			Param("labelSelector", selector.Labels).Param("fieldSelector", selector.Fields)
		if _, onlyMeta := any(reply.items).([]*Meta); onlyMeta {
			request.SetHeader("Accept", "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json")
		}
		// Only a whole page is visited, so that a retry visits nothing twice.
		err := c.retry(ctx, "listing "+kind.Kind+" objects", func() (err error) {
			reply, err = readPage[T](ctx, request)
			return err
		})
		if err != nil {
			return err
		}
		for _, item := range reply.items {
			visit(item)
		}
		if next = reply.metadata.Continue; next == "" {
			return nil
		}
	}
}

// EachServed is Each in all namespaces, for a kind that may be a CRD's, at whichever version the cluster serves.
func EachServed[T any](ctx context.Context, c *Client, apiVersion, kind string, visit func(*T)) error {
	ref, served, err := c.Served(ctx, apiVersion, kind)
	if !served {
		return err
	}
	return Each(ctx, c, ref, Selector{}, visit)
}

// List returns the objects that Each would visit. Use it only for a kind with few objects.
func List[T any](ctx context.Context, c *Client, kind manifest.Ref, selector Selector) (all []*T, err error) {
	err = Each(ctx, c, kind, selector, func(o *T) { all = append(all, o) })
	return all, err
}

// PodLog returns the last lines of the controller's log in a pod, from the container's previous run or its present one.
func (c *Client) PodLog(ctx context.Context, pod *corev1.Pod, lines int, previous bool) ([]byte, error) {
	return c.podLog(pod, manifest.PodContainer(pod.Spec).Name).
		Param("tailLines", strconv.Itoa(lines)).Param("previous", strconv.FormatBool(previous)).DoRaw(ctx)
}

// PodLogSince returns what a container has logged since a time, which is rounded down to the second.
func (c *Client) PodLogSince(ctx context.Context, pod *corev1.Pod, container string, since time.Time) ([]byte, error) {
	return c.podLog(pod, container).Param("sinceTime", since.UTC().Format(time.RFC3339)).DoRaw(ctx)
}

func (c *Client) podLog(pod *corev1.Pod, container string) *rest.Request {
	return c.rest.Get().AbsPath(podPath(pod), "log").SetHeader("Accept", "*/*").Param("container", container)
}

func podPath(pod *corev1.Pod) string {
	return "/api/v1/namespaces/" + pod.Namespace + "/pods/" + pod.Name
}
