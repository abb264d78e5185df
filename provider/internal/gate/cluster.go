package gate

import (
	"context"
	"errors"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/retry"
)

const (
	// FieldManager owns the fields of every child. It is part of the stored format.
	FieldManager = "awslbc"
	// AnnotationFieldManager tells the Kubernetes provider to use FieldManager, and marks an object as awslbc's.
	AnnotationFieldManager = "pulumi.com/patchFieldManager"
	// gateManager owns what the gates write, until the next apply takes it back.
	gateManager = "awslbc-gate"

	// requestTimeout is above the 30 seconds that an API server may wait for a webhook.
	requestTimeout = 35 * time.Second
	previewTimeout = 5 * time.Second
	pageSize       = 500
)

// cluster calls one API server and retries transient faults. It uses no discovery, which fails
// whenever any API group of the cluster is down.
type cluster struct {
	config  *rest.Config
	rest    rest.Interface
	dynamic dynamic.Interface
	http    *http.Client
	policy  retry.Policy
	log     Logger
}

// connect prepares a client. An impatient one, for previews, soon gives up on a silent cluster.
func connect(connection Connection, impatient bool, log Logger) (*cluster, error) {
	config, err := connection.restConfig()
	if err != nil {
		return nil, unreachable{err}
	}
	config = dynamic.ConfigFor(config)
	config.QPS, config.UserAgent, config.WarningHandler = -1, FieldManager, rest.NoWarnings{}
	config.Timeout = requestTimeout
	c := &cluster{config: config, policy: retry.Default, log: log}
	if impatient {
		config.Timeout, c.policy.Attempts = previewTimeout, 2
	}
	if c.http, err = rest.HTTPClientFor(config); err != nil {
		return nil, unreachable{err}
	}
	if c.rest, err = rest.UnversionedRESTClientForConfigAndClient(config, c.http); err != nil {
		return nil, unreachable{err}
	}
	c.dynamic = dynamic.New(c.rest)
	return c, nil
}

func (c *cluster) resource(ref manifest.Ref) dynamic.ResourceInterface {
	plural, singular := meta.UnsafeGuessKindToResource(schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind))
	switch ref.Kind {
	case "IngressClassParams":
		plural = singular
	case "Gateway":
		plural.Resource = "gateways"
	}
	return c.dynamic.Resource(plural).Namespace(ref.Namespace)
}

// statusError lets the retry policy see an API error's status.
type statusError struct{ *apierrors.StatusError }

func (e statusError) HTTPStatusCode() int { return int(e.Status().Code) }
func (e statusError) Unwrap() error       { return e.StatusError }

func (c *cluster) do(ctx context.Context, what string, request func() error) error {
	return c.policy.Do(ctx, c.log.Info, what, func() error {
		err := request()
		if status := (*apierrors.StatusError)(nil); errors.As(err, &status) {
			return statusError{status}
		}
		return err
	})
}

// get returns the object, or nil if it or its kind does not exist.
func (c *cluster) get(ctx context.Context, ref manifest.Ref) (o manifest.Object, err error) {
	err = c.do(ctx, "reading "+ref.String(), func() error {
		live, err := c.resource(ref).Get(ctx, ref.Name, metav1.GetOptions{})
		if err == nil {
			o = live.Object
		}
		return ignoreNotFound(err)
	})
	return o, err
}

// list visits the objects of a kind, in kind's namespace if it has one.
func (c *cluster) list(ctx context.Context, kind manifest.Ref, selector string, visit func(manifest.Object)) error {
	for options := (metav1.ListOptions{LabelSelector: selector, Limit: pageSize}); ; {
		var page *unstructured.UnstructuredList
		err := c.do(ctx, "listing "+kind.Kind+" objects", func() (err error) {
			page, err = c.resource(kind).List(ctx, options)
			return err
		})
		if err != nil {
			return ignoreNotFound(err)
		}
		for _, item := range page.Items {
			visit(item.Object)
		}
		if options.Continue = page.GetContinue(); options.Continue == "" {
			return nil
		}
	}
}

// edit reads an object and writes it back if change returns true. An absent object is left so.
func (c *cluster) edit(ctx context.Context, ref manifest.Ref, change func(manifest.Object) (bool, error)) error {
	for attempt := 1; ; attempt++ {
		o, err := c.get(ctx, ref)
		if o == nil {
			return err
		}
		if changed, err := change(o); !changed || err != nil {
			return err
		}
		err = c.do(ctx, "updating "+ref.String(), func() error {
			_, err := c.resource(ref).Update(ctx, &unstructured.Unstructured{Object: o}, metav1.UpdateOptions{FieldManager: gateManager})
			return err
		})
		// A write whose reply was lost conflicts with itself; the next read finds it done.
		if !apierrors.IsConflict(err) || attempt == c.policy.Attempts {
			return err
		}
	}
}

// remove deletes the very object given, not a later one of its name.
func (c *cluster) remove(ctx context.Context, o manifest.Object) error {
	ref, uid := o.Ref(), types.UID(o.Text("metadata", "uid"))
	return c.do(ctx, "deleting "+ref.String(), func() error {
		err := c.resource(ref).Delete(ctx, ref.Name, metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &uid}})
		if apierrors.IsConflict(err) {
			return nil
		}
		return ignoreNotFound(err)
	})
}

// ping asks once, with no retries, whether the API server answers.
func (c *cluster) ping(ctx context.Context) error {
	return c.rest.Get().AbsPath("/version").Do(ctx).Error()
}

// clock returns the API server's time, rounded down to the second.
func (c *cluster) clock(ctx context.Context) (now time.Time, err error) {
	err = c.do(ctx, "reading the cluster's clock", func() error {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.rest.Get().AbsPath("/version").URL().String(), nil)
		if err != nil {
			return err
		}
		response, err := c.http.Do(request)
		if err != nil {
			return err
		}
		// A proxy that drops the header leaves only this machine's clock to go by.
		if now, err = http.ParseTime(response.Header.Get("Date")); err != nil {
			now = time.Now()
		}
		return response.Body.Close()
	})
	return now, err
}

func ignoreNotFound(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
