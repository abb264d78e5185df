package retry

import (
	"errors"
	"io"
	"net"
	"net/http"
	"regexp"
)

// StatusCoder is an error that carries an HTTP status. The AWS SDK's errors do.
type StatusCoder interface{ HTTPStatusCode() int }

// Transient reports whether trying again may help: a reset, a time-out, a 429 or a 5xx.
func Transient(err error) bool {
	var status StatusCoder
	if errors.As(err, &status) && status.HTTPStatusCode() >= http.StatusBadRequest {
		code := status.HTTPStatusCode()
		return code == http.StatusTooManyRequests || code == http.StatusRequestTimeout ||
			code >= http.StatusInternalServerError && code != http.StatusNotImplemented
	}
	var network net.Error
	if errors.As(err, &network) && network.Timeout() {
		return true
	}
	return errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) || TransientText(err.Error())
}

// transientText matches how Go's network stack, on Unix and Windows, and the Kubernetes API
// server word transient faults.
var transientText = regexp.MustCompile(`(?i)connection reset|connection refused|broken pipe|` +
	`forcibly closed|actively refused|\bEOF\b|i/o timeout|handshake timeout|connection timed out|` +
	`Client\.Timeout|timeout awaiting|use of closed network connection|server closed idle connection|` +
	`connection lost|connection broken|GOAWAY|stream error|server misbehaving|temporary failure in name|` +
	`too many requests|unable to handle the request|an error on the server|internal error occurred|` +
	`unable to return a response in the time|request did not complete within|etcdserver: (request timed out|leader changed|no leader)|` +
	`apiserver is shutting down|service unavailable|bad gateway|gateway timeout`)

// TransientText is Transient for an error that has crossed a process boundary as text.
func TransientText(message string) bool { return transientText.MatchString(message) }
