// Package kube reads and writes the objects of one cluster, retries transient failures, and has the one wait loop.
//
// It sends its requests with client-go's REST client. The dynamic and metadata clients would decode
// a whole page of a list at once, which takes too much memory in a large cluster; see readPage.
package kube

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"sync"
	"time"

	"golang.org/x/time/rate"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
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
	// Labels are added to each object that the client creates, applies or dry-runs, since an admission policy may require them.
	Labels map[string]string

	config *rest.Config
	rest   rest.Interface
	http   *http.Client
	policy retry.Policy
	// ownConnection says that the client shares its connection with no other client.
	ownConnection bool
	// announceRetry is nil if the retries are too short to be worth a message.
	announceRetry func(notice string)
}

// lastClients keeps the latest client of each Target alive. client-go reuses a transport, and so its
// connection, only while some client holds it, and a new connection costs two round trips.
var lastClients sync.Map

// Connect prepares a client. With failFast, as for a preview, the client soon gives up on a cluster that does not answer.
func Connect(target Target, failFast bool, log Logger) (*Client, error) {
	config, err := target.restConfig()
	if err != nil {
		return nil, Unreachable{err}
	}
	credential.Learn(prop.Conceal([]any{config.BearerToken, config.Password}))
	config = dynamic.ConfigFor(config)
	config.QPS, config.UserAgent, config.WarningHandler = -1, manifest.FieldManager, rest.NoWarnings{}
	config.Timeout = requestTimeout
	c := &Client{Log: log, config: config, policy: retry.Default}
	if failFast {
		config.Timeout, c.policy.Attempts = shortTimeout, 2
	} else {
		// In an outage many requests fail together.
		notices := &rate.Sometimes{Interval: time.Second}
		c.announceRetry = func(notice string) { notices.Do(func() { log.Info(notice) }) }
	}
	defer lastClients.Store(target, c)
	return c.withTransport()
}

// WithNewConnection returns a client for one DryRun. It opens a new connection, and so may reach another of the cluster's API servers.
func (c *Client) WithNewConnection() (*Client, error) {
	apart := *c
	apart.config, apart.ownConnection = rest.CopyConfig(c.config), true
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

// statusError lets the retry policy see an API error's status.
type statusError struct{ *apierrors.StatusError }

func (e statusError) HTTPStatusCode() int { return int(e.Status().Code) }
func (e statusError) Unwrap() error       { return e.StatusError }

func (c *Client) retry(ctx context.Context, what string, attempt func() error) error {
	return c.policy.Do(ctx, c.announceRetry, what, func() error {
		err := attempt()
		if status, ok := errors.AsType[*apierrors.StatusError](err); ok {
			return statusError{status}
		}
		return err
	})
}

// send makes a request, with retries. It decodes the response into reply, unless reply is nil.
func (c *Client) send(ctx context.Context, what string, request *rest.Request, reply any) error {
	return c.retry(ctx, what, func() error { return decode(request.Do(ctx), reply) })
}

// sendTo is send for a request about an object, or about a kind if ref has no name.
func (c *Client) sendTo(ctx context.Context, what string, ref manifest.Ref, request *rest.Request, reply any) error {
	path, err := c.pathOf(ctx, ref)
	if err != nil {
		return err
	}
	return c.send(ctx, what, request.AbsPath(path), reply)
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
