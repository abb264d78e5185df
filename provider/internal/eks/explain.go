package eks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/smithy-go"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/retry"
)

// origin names where credentials come from, and what to do when none come.
type origin struct{ name, fix string }

// origin reports the source that the SDK chose. The chain does not fall through: it picks the
// first source that is configured, and instance metadata when none is.
func (l login) origin(cfg aws.Config) origin {
	var sources []aws.CredentialSource
	if provider, ok := cfg.Credentials.(aws.CredentialProviderSource); ok {
		sources = provider.ProviderSources()
	}
	uses := func(wanted ...aws.CredentialSource) bool {
		return slices.ContainsFunc(sources, func(s aws.CredentialSource) bool { return slices.Contains(wanted, s) })
	}
	name := cmp.Or(l.profile, os.Getenv("AWS_PROFILE"), os.Getenv("AWS_DEFAULT_PROFILE"), "default")
	profile := fmt.Sprintf("the profile %q", name)

	switch {
	case uses(aws.CredentialSourceSSO, aws.CredentialSourceSSOLegacy, aws.CredentialSourceProfileSSO):
		return origin{profile + " (IAM Identity Center)", fmt.Sprintf("Run `aws sso login --profile %s`.", name)}
	case uses(aws.CredentialSourceLogin):
		return origin{profile + " (console sign-in)", fmt.Sprintf("Run `aws login --profile %s`.", name)}
	case uses(aws.CredentialSourceProcess):
		return origin{profile + " (credential_process)", "Run the profile's credential_process by hand to see why it fails."}
	case uses(aws.CredentialSourceEnvVarsSTSWebIDToken):
		return origin{"the web identity token in AWS_WEB_IDENTITY_TOKEN_FILE",
			"Check that the file holds a current token and that the role in AWS_ROLE_ARN trusts its issuer."}
	case uses(aws.CredentialSourceProfile, aws.CredentialSourceProfileSourceProfile,
		aws.CredentialSourceProfileNamedProvider, aws.CredentialSourceProfileSTSWebIDToken):
		return origin{profile, "Check the profile's keys and, if it has a role_arn, that role's trust policy."}
	case uses(aws.CredentialSourceHTTP):
		return origin{"the container's credentials endpoint", "Check that the task or pod has an IAM role."}
	case uses(aws.CredentialSourceIMDS):
		tried := profile + " and instance metadata"
		if l.profile == "" {
			tried = "the environment, " + tried
		}
		return origin{tried, "Set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, where pulumi runs; " +
			"a profile given to getKubeconfig overrides both and must hold credentials itself."}
	}
	return origin{"the keys in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY", "Set both to a current key."}
}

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
	api, answered := errors.AsType[smithy.APIError](err)
	switch {
	case answered && strings.HasPrefix(api.ErrorCode(), "AccessDenied"):
		return denied
	case !answered, retry.Transient(err), errors.Is(err, context.DeadlineExceeded):
		return "Check the region and this machine's route to AWS, then try again."
	}
	return "Check that the credentials are current and belong to the region's partition, and that this machine's clock is right."
}

// cause is the text of an SDK error, less the parts that can hold credentials.
func cause(err error) string {
	// The SDK quotes all that a credential_process printed when it cannot parse it.
	if before, _, found := strings.Cut(err.Error(), "parse failed of process output"); found {
		return before + "its output is not the expected JSON"
	}
	// AWS follows a signature error with the request as it saw it, session token included.
	line, _, _ := strings.Cut(err.Error(), "\n")
	return line
}
