package source

import (
	"errors"
	"net/http"

	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/errcode"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/fetch"
)

// asStatusError gives every HTTP refusal the same type.
func asStatusError(err error) error {
	if response, ok := errors.AsType[*errcode.ErrorResponse](err); ok {
		return fetch.StatusError{Code: response.StatusCode, From: response.URL.Host + response.URL.Path}
	}
	if errors.Is(err, auth.ErrBasicCredentialNotFound) {
		return fetch.StatusError{Code: http.StatusUnauthorized, From: "the registry"}
	}
	return err
}
