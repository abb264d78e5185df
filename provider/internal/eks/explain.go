package eks

import (
	"errors"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/smithy-go"
)

func configError(err error) error {
	if missing, ok := errors.AsType[config.SharedConfigProfileNotExistError](err); ok {
		return fmt.Errorf("no AWS credentials: the profile %q is not in this machine's AWS configuration\n"+
			"Create it, or name another in AWS_PROFILE and leave out getKubeconfig's profile", missing.Profile)
	}
	if _, ok := errors.AsType[config.AssumeRoleTokenProviderNotSetError](err); ok {
		return errors.New("no AWS credentials: the profile has an mfa_serial, and nothing can prompt for a code here\n" +
			"Export a session's keys first, or use a profile with a credential_process")
	}
	return fmt.Errorf("cannot read the AWS configuration: %s", cause(err))
}

// advice returns what to do about a failed call. denied is the advice for a lack of permission.
func advice(err error, denied string) string {
	if api, ok := errors.AsType[smithy.APIError](err); ok && strings.HasPrefix(api.ErrorCode(), "AccessDenied") {
		return denied
	}
	return "Check the region, that the credentials are current, and this machine's clock and route to AWS."
}

// cause returns the text of an SDK error without the parts that can hold credentials.
func cause(err error) string {
	// The SDK quotes all that a credential_process printed when it cannot parse it.
	if before, _, found := strings.Cut(err.Error(), "parse failed of process output"); found {
		return before + "its output is not the expected JSON"
	}
	// AWS follows a signature error with the request as it saw it, session token included.
	line, _, _ := strings.Cut(err.Error(), "\n")
	return line
}
