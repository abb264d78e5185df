package eks

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/sts"
)

// identityTimeout is short because the answer only adds to an error that someone is waiting for.
const identityTimeout = 5 * time.Second

// Identity names the IAM identity behind a kubeconfig's exec entry, given its arguments and its
// environment as NAME=value. That is an ARN, or a description of the credentials if STS does not
// confirm them. It returns false unless the entry is this plugin's or `aws eks get-token`.
func Identity(ctx context.Context, execArgs []string, env []string) (string, bool) {
	if !signsEKSTokens(execArgs) {
		return "", false
	}
	l, exact := loginOf(execArgs, env)
	if !exact {
		return cmp.Or(l.roleARN, "the credentials that the kubeconfig's exec entry sets in its env"), true
	}

	ctx, cancel := context.WithTimeout(ctx, identityTimeout)
	defer cancel()
	s, err := l.open(ctx)
	if err != nil {
		return l.String(), true
	}
	caller, err := sts.NewFromConfig(s.config).GetCallerIdentity(ctx, &sts.GetCallerIdentityInput{})
	if err != nil {
		return fmt.Sprintf("%s (STS did not confirm the identity: %s)", s.source, cause(err)), true
	}
	return aws.ToString(caller.Arn), true
}

func signsEKSTokens(args []string) bool {
	has := func(word string) bool { return slices.Contains(args, word) }
	return has("eks") && has("get-token") || has("awslbc") && has("token")
}

func (l login) String() string {
	switch {
	case l.roleARN != "":
		return "the role " + l.roleARN
	case l.profile != "":
		return fmt.Sprintf("the profile %q", l.profile)
	}
	return "the default AWS credential chain"
}

// loginOf returns the login that an exec entry would use. The SDK reads only this process's
// environment, so the entry's is turned into options; exact is false if some of it cannot be.
func loginOf(args, env []string) (l login, exact bool) {
	set := map[string]string{}
	for _, pair := range env {
		name, value, _ := strings.Cut(pair, "=")
		set[name] = value
	}
	get := func(name string) string {
		if value, ok := set[name]; ok {
			return value
		}
		return os.Getenv(name)
	}

	l = login{
		region:  cmp.Or(flagValue(args, "--region"), get("AWS_REGION"), get("AWS_DEFAULT_REGION")),
		profile: flagValue(args, "--profile"),
		// pulumi-eks writes --role, which the aws CLI takes as an abbreviation.
		roleARN: cmp.Or(flagValue(args, "--role-arn"), flagValue(args, "--role")),
	}
	// pulumi-eks names no region, and STS gives the same answer in every region of a partition.
	l.options = append(l.options, config.WithDefaultRegion("us-east-1"))
	// Keys in the environment yield to --profile, but not to AWS_PROFILE.
	if id, secret := get("AWS_ACCESS_KEY_ID"), get("AWS_SECRET_ACCESS_KEY"); l.profile == "" && id != "" && secret != "" {
		l.options = append(l.options, config.WithCredentialsProvider(
			credentials.NewStaticCredentialsProvider(id, secret, get("AWS_SESSION_TOKEN"))))
	} else {
		l.profile = cmp.Or(l.profile, set["AWS_PROFILE"], set["AWS_DEFAULT_PROFILE"])
	}
	if file := set["AWS_CONFIG_FILE"]; file != "" {
		l.options = append(l.options, config.WithSharedConfigFiles([]string{file}))
	}
	if file := set["AWS_SHARED_CREDENTIALS_FILE"]; file != "" {
		l.options = append(l.options, config.WithSharedCredentialsFiles([]string{file}))
	}
	if url := cmp.Or(set["AWS_ENDPOINT_URL_STS"], set["AWS_ENDPOINT_URL"]); url != "" {
		l.options = append(l.options, config.WithBaseEndpoint(url))
	}
	return l, cmp.Or(set["AWS_ROLE_ARN"], set["AWS_WEB_IDENTITY_TOKEN_FILE"],
		set["AWS_CONTAINER_CREDENTIALS_FULL_URI"], set["AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"]) == ""
}

// flagValue finds "--name value" or "--name=value" among flags that are otherwise unknown.
func flagValue(args []string, name string) string {
	for i, arg := range args {
		if value, ok := strings.CutPrefix(arg, name+"="); ok {
			return value
		}
		if arg == name && i+1 < len(args) {
			return args[i+1]
		}
	}
	return ""
}
