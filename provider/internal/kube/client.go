// Package kube calls one API server, retries what can pass, and waits.
package kube

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"path"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/credential"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/retry"
)

const (
	// requestTimeout is above the 30 seconds that an API server may wait for a webhook.
	requestTimeout = 35 * time.Second
	shortTimeout   = 5 * time.Second
)

// Logger shows messages beside the resource that they concern.
type Logger interface {
	// Status shows progress, and is not kept.
	Status(message string)
	Info(message string)
	Warn(message string)
}

// Client calls a cluster. It never asks for the whole discovery, which fails whenever any API group is down.
type Client struct {
	Log Logger
	// Labels go on each object that the client makes or tries out, for the sake of admission policies.
	Labels map[string]string

	config *rest.Config
	rest   rest.Interface
	http   *http.Client
	policy retry.Policy
	// apart says that it has a connection of its own.
	apart bool
	// retryNotices keeps requests that fail together, as in an outage, from each saying so.
	retryNotices *rate.Sometimes
}

// lastClients holds the last client of each Target. client-go shares a transport, and so a connection,
// only while some client has it, and a new connection costs two round trips.
var lastClients sync.Map

// Connect prepares a client. An impatient one, for previews, soon gives up on a silent cluster.
func Connect(target Target, impatient bool, log Logger) (*Client, error) {
	config, err := target.restConfig()
	if err != nil {
		return nil, Unreachable{err}
	}
	credential.Learn(prop.Conceal([]any{config.BearerToken, config.Password}))
	config = dynamic.ConfigFor(config)
	config.QPS, config.UserAgent, config.WarningHandler = -1, manifest.FieldManager, rest.NoWarnings{}
	config.Timeout = requestTimeout
	c := &Client{Log: log, config: config, policy: retry.Default, retryNotices: &rate.Sometimes{Interval: time.Second}}
	if impatient {
		config.Timeout, c.policy.Attempts = shortTimeout, 2
	}
	defer lastClients.Store(target, c)
	return c.withTransport()
}

// Apart returns a client for one DryRun. It shares no connection with any other, and so may reach another API server.
func (c *Client) Apart() (*Client, error) {
	apart := *c
	apart.config, apart.apart = rest.CopyConfig(c.config), true
	// client-go shares a transport among all configurations that have no dialer of their own.
	apart.config.Dial = (&net.Dialer{}).DialContext
	return apart.withTransport()
}

func (c *Client) withTransport() (_ *Client, err error) {
	if c.http, err = rest.HTTPClientFor(c.config); err != nil {
		return nil, Unreachable{err}
	}
	if c.rest, err = rest.UnversionedRESTClientForConfigAndClient(c.config, c.http); err != nil {
		return nil, Unreachable{err}
	}
	return c, nil
}

// Host is the API server's address.
func (c *Client) Host() string { return c.config.Host }

func groupPath(apiVersion string) string {
	if strings.Contains(apiVersion, "/") {
		return "/apis/" + apiVersion
	}
	return "/api/" + apiVersion
}

// pathOf returns the path of an object, or of its kind if ref has no name.
func pathOf(ref manifest.Ref) string {
	plural, singular := meta.UnsafeGuessKindToResource(schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind))
	switch ref.Kind {
	case manifest.KindIngressClassParams:
		plural = singular
	case "Gateway":
		plural.Resource = "gateways"
	}
	scope := ""
	if ref.Namespace != "" {
		scope = "namespaces/" + ref.Namespace
	}
	return path.Join(groupPath(ref.APIVersion), scope, plural.Resource, ref.Name)
}

// statusError lets the retry policy see an API error's status.
type statusError struct{ *apierrors.StatusError }

func (e statusError) HTTPStatusCode() int { return int(e.Status().Code) }
func (e statusError) Unwrap() error       { return e.StatusError }

func (c *Client) retry(ctx context.Context, what string, attempt func() error) error {
	log := func(notice string) { c.retryNotices.Do(func() { c.Log.Info(notice) }) }
	return c.policy.Do(ctx, log, what, func() error {
		err := attempt()
		if status, ok := errors.AsType[*apierrors.StatusError](err); ok {
			return statusError{status}
		}
		return err
	})
}

// send decodes the reply into reply, unless that is nil.
func (c *Client) send(ctx context.Context, what string, request *rest.Request, reply any) error {
	return c.retry(ctx, what, func() error { return decode(request.Do(ctx), reply) })
}

func decode(result rest.Result, reply any) error {
	if err := result.Error(); err != nil || reply == nil {
		return err
	}
	raw, _ := result.Raw()
	return json.Unmarshal(raw, reply)
}

func ignoreNotFound(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
