package fetch

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"time"
)

// longestSilence is how long a download may bring no byte before it is given up.
const longestSilence = 10 * time.Second

// EndStalls returns a transport that ends a body which has stalled, with an error that is worth a retry.
func EndStalls(next http.RoundTripper) http.RoundTripper { return watchful{next, longestSilence} }

type watchful struct {
	next     http.RoundTripper
	patience time.Duration
}

func (w watchful) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancel(request.Context())
	response, err := w.next.RoundTrip(request.WithContext(ctx))
	if err != nil {
		cancel()
		return nil, err
	}
	response.Body = watchedBody{response.Body, w.patience, cancel}
	return response, nil
}

type watchedBody struct {
	io.ReadCloser
	patience time.Duration
	cancel   context.CancelFunc
}

func (b watchedBody) Read(into []byte) (int, error) {
	timer := time.AfterFunc(b.patience, b.cancel)
	n, err := b.ReadCloser.Read(into)
	if !timer.Stop() {
		return n, fmt.Errorf("the download has stalled for %s: %w", b.patience, os.ErrDeadlineExceeded)
	}
	return n, err
}

func (b watchedBody) Close() error {
	defer b.cancel()
	return b.ReadCloser.Close()
}
