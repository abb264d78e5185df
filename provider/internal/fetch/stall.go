package fetch

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"time"
)

// stallTimeout is how long a download may receive no data before it is cancelled.
const stallTimeout = 10 * time.Second

// EndStalls returns a transport that cancels a response whose body has stalled. The error counts as transient.
func EndStalls(next http.RoundTripper) http.RoundTripper { return stallTransport{next, stallTimeout} }

type stallTransport struct {
	next    http.RoundTripper
	timeout time.Duration
}

func (w stallTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancel(request.Context())
	response, err := w.next.RoundTrip(request.WithContext(ctx))
	if err != nil {
		cancel()
		return nil, err
	}
	response.Body = stallBody{response.Body, w.timeout, cancel}
	return response, nil
}

type stallBody struct {
	io.ReadCloser
	timeout time.Duration
	cancel  context.CancelFunc
}

func (b stallBody) Read(into []byte) (int, error) {
	timer := time.AfterFunc(b.timeout, b.cancel)
	n, err := b.ReadCloser.Read(into)
	if !timer.Stop() {
		return n, fmt.Errorf("the download has stalled for %s: %w", b.timeout, os.ErrDeadlineExceeded)
	}
	return n, err
}

func (b stallBody) Close() error {
	defer b.cancel()
	return b.ReadCloser.Close()
}
