package source

import (
	"errors"
	"net/http"
	"regexp"

	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/errcode"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/fetch"
)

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
		return fetch.StatusError{Code: response.StatusCode, From: response.URL.Host + response.URL.Path}
	}
	if errors.Is(err, auth.ErrBasicCredentialNotFound) {
		return fetch.StatusError{Code: http.StatusUnauthorized, From: "the registry"}
	}
	return redactedError{err}
}
