package retry

import (
	"errors"
	"net"
	"net/http"
	"regexp"
)

// statusError is an error that carries an HTTP status, as the AWS SDK's errors do.
type statusError interface {
	error
	HTTPStatusCode() int
}

// Transient reports whether trying again may help: a reset, a timeout, a 429 or a 5xx.
func Transient(err error) bool {
	if status, ok := errors.AsType[statusError](err); ok && status.HTTPStatusCode() >= http.StatusBadRequest {
		code := status.HTTPStatusCode()
		return code == http.StatusTooManyRequests || code == http.StatusRequestTimeout ||
			code >= http.StatusInternalServerError && code != http.StatusNotImplemented
	}
	network, ok := errors.AsType[net.Error](err)
	return ok && network.Timeout() || TransientText(err.Error())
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
