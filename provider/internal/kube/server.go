package kube

import (
	"context"
	"net/http"
	"time"

	"k8s.io/apimachinery/pkg/version"
)

// Version returns the API server's version.
func (c *Client) Version(ctx context.Context) (string, error) {
	var info version.Info
	err := c.send(ctx, "reading the cluster's version", c.rest.Get().AbsPath("/version"), &info)
	return info.GitVersion, err
}

// Clock returns the API server's time, rounded down to the second.
func (c *Client) Clock(ctx context.Context) (now time.Time, err error) {
	err = c.retry(ctx, "reading the cluster's clock", func() error {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.rest.Get().AbsPath("/version").URL().String(), nil)
		if err != nil {
			return err
		}
		response, err := c.http.Do(request)
		if err != nil {
			return err
		}
		// If a proxy has dropped the Date header, fall back to this machine's clock.
		if now, err = http.ParseTime(response.Header.Get("Date")); err != nil {
			now = time.Now()
		}
		return response.Body.Close()
	})
	return now, err
}
