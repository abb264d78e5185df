// Package fetch downloads files and keeps them in the user's cache.
package fetch

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
)

// StatusError is an HTTP response with an unexpected status.
type StatusError struct {
	Code int
	From string
}

func (e StatusError) Error() string {
	return fmt.Sprintf("%s answered %d %s", e.From, e.Code, http.StatusText(e.Code))
}

// HTTPStatusCode lets the retry policy tell a 503 from a 404.
func (e StatusError) HTTPStatusCode() int { return e.Code }

// Get returns a file as it was published. A file of more than limit bytes gives an *http.MaxBytesError.
// Errors hold the URL, or a part of it.
func Get(ctx context.Context, client *http.Client, target *url.URL, limit int64) ([]byte, error) {
	body, err := Open(ctx, client, target, limit)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	return io.ReadAll(body)
}

// Open is Get for a file that is read while it arrives. Once a read has failed, every later read gives the same error.
func Open(ctx context.Context, client *http.Client, target *url.URL, limit int64) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, target.String(), nil)
	if err != nil {
		return nil, err
	}
	if strings.HasSuffix(target.Path, ".tgz") {
		// Some servers label a .tgz as gzip-encoded, and Go would unzip it before the digest check.
		request.Header.Set("Accept-Encoding", "identity")
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		_ = response.Body.Close()
		return nil, StatusError{response.StatusCode, request.Host + request.URL.Path}
	}
	return http.MaxBytesReader(nil, response.Body, limit), nil
}
