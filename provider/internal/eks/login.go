package eks

import (
	"context"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go/logging"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/retry"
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
	options                  []func(*config.LoadOptions) error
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
func (l login) load(ctx context.Context) (cfg aws.Config, err error) {
	cfg, err = config.LoadDefaultConfig(ctx, append([]func(*config.LoadOptions) error{
		config.WithRegion(l.region),
		config.WithSharedConfigProfile(l.profile),
		config.WithLogger(logging.Nop{}),
		config.WithHTTPClient(awshttp.NewBuildableClient().WithTimeout(requestTimeout)),
		config.WithRetryer(func() aws.Retryer { return retryer{policy: retry.Default, log: l.log} }),
		followEndpoint(&cfg),
	}, l.options...)...)
	if err != nil {
		return aws.Config{}, configError(err)
	}
	return cfg, nil
}

// open fetches the credentials, in two steps so that an error can say which one failed.
func (l login) open(ctx context.Context) (session, error) {
	cfg, err := l.load(ctx)
	if err != nil {
		return session{}, err
	}
	from := l.origin(cfg)
	creds, err := cfg.Credentials.Retrieve(ctx)
	if err != nil {
		return session{}, fmt.Errorf("no AWS credentials: tried %s: %s\n%s", from.name, cause(err), from.fix)
	}
	if l.roleARN == "" {
		return session{cfg, creds, from.name}, nil
	}

	cfg.Credentials = aws.NewCredentialsCache(stscreds.NewAssumeRoleProvider(sts.NewFromConfig(cfg), l.roleARN,
		func(o *stscreds.AssumeRoleOptions) { o.RoleSessionName = sessionName }))
	if creds, err = cfg.Credentials.Retrieve(ctx); err != nil {
		return session{}, fmt.Errorf("cannot assume %s with %s: %s\n%s", l.roleARN, from.name, cause(err),
			advice(err, "The role's trust policy must name that identity, and the identity needs sts:AssumeRole on the role."))
	}
	return session{cfg, creds, fmt.Sprintf("the role %s, assumed with %s", l.roleARN, from.name)}, nil
}
