package eks

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go/logging"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
)

const (
	requestTimeout = 15 * time.Second
	// sessionName is the one that `aws eks get-token` uses. Trust policies and Kubernetes user
	// names can depend on it.
	sessionName = "EKSGetTokenAuth"
)

// login says which AWS credentials to use. With no profile and no role it is the default chain.
type login struct {
	region, profile, roleARN string
	log                      func(string)
}

// session is a login whose credentials have been fetched.
type session struct {
	config      aws.Config
	credentials aws.Credentials
	// source describes the credentials for an error message.
	source string
}

// load reads the AWS configuration. It makes no request.
func (l login) load(ctx context.Context, more ...func(*config.LoadOptions) error) (aws.Config, error) {
	cfg, err := config.LoadDefaultConfig(ctx, append(more,
		config.WithRegion(l.region),
		config.WithSharedConfigProfile(l.profile),
		config.WithLogger(logging.Nop{}),
		config.WithHTTPClient(awshttp.NewBuildableClient().WithTimeout(requestTimeout)),
		config.WithRetryer(func() aws.Retryer { return retryer{log: l.log} }),
	)...)
	if err != nil {
		return aws.Config{}, configError(err)
	}
	return cfg, nil
}

// followEndpoint makes the credential chain's own STS calls go to url, as the aws CLI's do. The
// SDK builds those clients before it reads AWS_ENDPOINT_URL, so they would bypass it.
func followEndpoint(url *string) config.LoadOptionsFunc {
	redirect := func(o *sts.Options) { o.BaseEndpoint = cmp.Or(o.BaseEndpoint, url) }
	return func(load *config.LoadOptions) error {
		load.AssumeRoleCredentialOptions = func(o *stscreds.AssumeRoleOptions) {
			if client, ok := o.Client.(*sts.Client); ok {
				o.Client = sts.New(client.Options(), redirect)
			}
		}
		load.WebIdentityRoleCredentialOptions = func(o *stscreds.WebIdentityRoleOptions) {
			if client, ok := o.Client.(*sts.Client); ok {
				o.Client = sts.New(client.Options(), redirect)
			}
		}
		return nil
	}
}

// open fetches the credentials, in two steps so that an error can say which one failed.
func (l login) open(ctx context.Context) (session, error) {
	cfg, err := l.load(ctx)
	if err == nil && cfg.BaseEndpoint != nil {
		cfg, err = l.load(ctx, followEndpoint(cfg.BaseEndpoint))
	}
	if err != nil {
		return session{}, err
	}
	creds, err := cfg.Credentials.Retrieve(ctx)
	if err != nil {
		return session{}, fmt.Errorf("no AWS credentials: tried %s: %s\nSign in, as with `aws sso login --profile %s`, or "+
			"set AWS_PROFILE or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY where pulumi runs; a profile given to "+
			"getKubeconfig overrides those", l.source(), cause(err), problem.ShellQuote(cmp.Or(l.profile, os.Getenv("AWS_PROFILE"), "default")))
	}
	if l.roleARN == "" {
		return session{cfg, creds, l.source()}, nil
	}

	cfg.Credentials = aws.NewCredentialsCache(stscreds.NewAssumeRoleProvider(sts.NewFromConfig(cfg), l.roleARN,
		func(o *stscreds.AssumeRoleOptions) { o.RoleSessionName = sessionName }))
	if creds, err = cfg.Credentials.Retrieve(ctx); err != nil {
		return session{}, fmt.Errorf("cannot assume %s with %s: %s\n%s", l.roleARN, l.source(), cause(err),
			advice(err, "The role's trust policy must name that identity, and the identity needs sts:AssumeRole on the role."))
	}
	return session{cfg, creds, fmt.Sprintf("the role %s, assumed with %s", l.roleARN, l.source())}, nil
}

// source names where the credentials come from, before any role is assumed.
func (l login) source() string {
	if l.profile != "" {
		return fmt.Sprintf("the profile %q", l.profile)
	}
	return "the default AWS credential chain"
}
