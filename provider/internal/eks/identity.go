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
	"github.com/aws/aws-sdk-go-v2/service/sts"
)

// identityTimeout is short because the answer only adds to an error that someone is waiting for.
const identityTimeout = 5 * time.Second

// understoodVariables are the AWS variables of an exec entry that Identity applies, or that do not affect the identity.
var understoodVariables = []string{"AWS_PROFILE", "AWS_REGION", "AWS_DEFAULT_REGION", "AWS_STS_REGIONAL_ENDPOINTS"}

// Identity names the IAM identity behind a kubeconfig's exec entry, given its arguments and its
// environment as NAME=value. That is an ARN, or a description of the credentials if STS does not
// confirm them. It returns false unless the entry is this plugin's or `aws eks get-token`.
func Identity(ctx context.Context, execArgs []string, env []string) (string, bool) {
	has := func(word string) bool { return slices.Contains(execArgs, word) }
	if signs := has("eks") && has("get-token") || has("awslbc") && has("token"); !signs {
		return "", false
	}
	l := login{
		// pulumi-eks names no region, and STS gives the same answer in every region of a partition.
		region: cmp.Or(flagValue(execArgs, "--region"), flagValue(env, "AWS_REGION"), flagValue(env, "AWS_DEFAULT_REGION"),
			os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION"), "us-east-1"),
		profile: flagValue(execArgs, "--profile"),
		// pulumi-eks writes --role, which the aws CLI takes as an abbreviation.
		roleARN: cmp.Or(flagValue(execArgs, "--role-arn"), flagValue(execArgs, "--role")),
	}
	// --profile overrides keys in the environment, but AWS_PROFILE does not.
	if l.profile == "" && os.Getenv("AWS_ACCESS_KEY_ID") == "" {
		l.profile = flagValue(env, "AWS_PROFILE")
	}
	// The SDK reads only this process's environment, so it cannot follow the entry's other settings.
	for _, pair := range env {
		if name, _, _ := strings.Cut(pair, "="); strings.HasPrefix(name, "AWS_") && !slices.Contains(understoodVariables, name) {
			return cmp.Or(l.roleARN, "the credentials that the kubeconfig's exec entry sets in its env"), true
		}
	}

	ctx, cancel := context.WithTimeout(ctx, identityTimeout)
	defer cancel()
	s, err := l.open(ctx)
	if err != nil {
		return cmp.Or(l.roleARN, l.source()), true
	}
	caller, err := sts.NewFromConfig(s.config).GetCallerIdentity(ctx, nil)
	if err != nil {
		return fmt.Sprintf("%s (STS did not confirm the identity: %s)", s.source, cause(err)), true
	}
	return aws.ToString(caller.Arn), true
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
