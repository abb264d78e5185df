package source

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"

	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/errcode"
)

// statusError is an HTTP answer other than the one hoped for.
type statusError struct {
	code int
	from string
}

func (e statusError) Error() string {
	return fmt.Sprintf("%s answered %d %s", e.from, e.code, http.StatusText(e.code))
}

// HTTPStatusCode lets the retry policy tell a 503 from a 404.
func (e statusError) HTTPStatusCode() int { return e.code }

// urlSecrets matches the login and the query of a URL in a message. Redirects to storage
// services carry a signature in the query.
var urlSecrets = regexp.MustCompile(`(://)(?:[^/\s"]*@)?([^?\s"]*)(?:\?[^\s"]*)?`)

// redactedError keeps the cause for errors.Is and errors.As, but not for printing.
type redactedError struct{ cause error }

func (e redactedError) Error() string { return urlSecrets.ReplaceAllString(e.cause.Error(), "$1$2") }
func (e redactedError) Unwrap() error { return e.cause }

// redact makes a request's error fit to print, and gives every HTTP refusal the same type.
func redact(err error) error {
	if response, ok := errors.AsType[*errcode.ErrorResponse](err); ok {
		return statusError{response.StatusCode, response.URL.Host + response.URL.Path}
	}
	if errors.Is(err, auth.ErrBasicCredentialNotFound) {
		return statusError{http.StatusUnauthorized, "the registry"}
	}
	return redactedError{err}
}
