package eks

import (
	"cmp"
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
)

// followEndpoint makes the credential chain's own STS calls go to cfg's endpoint, as the aws
// CLI's do. The SDK builds those clients before it reads AWS_ENDPOINT_URL, so they would bypass
// it. cfg is read at each call, by which time it has been loaded.
func followEndpoint(cfg *aws.Config) func(*config.LoadOptions) error {
	return func(load *config.LoadOptions) error {
		load.AssumeRoleCredentialOptions = func(o *stscreds.AssumeRoleOptions) {
			if client, ok := o.Client.(*sts.Client); ok {
				o.Client = chainClient{client, cfg}
			}
		}
		load.WebIdentityRoleCredentialOptions = func(o *stscreds.WebIdentityRoleOptions) {
			if client, ok := o.Client.(*sts.Client); ok {
				o.Client = chainClient{client, cfg}
			}
		}
		return nil
	}
}

type chainClient struct {
	sts *sts.Client
	cfg *aws.Config
}

func (c chainClient) redirect(o *sts.Options) {
	o.BaseEndpoint = cmp.Or(o.BaseEndpoint, c.cfg.BaseEndpoint)
}

func (c chainClient) AssumeRole(ctx context.Context, in *sts.AssumeRoleInput,
	options ...func(*sts.Options),
) (*sts.AssumeRoleOutput, error) {
	return c.sts.AssumeRole(ctx, in, append(options, c.redirect)...)
}

func (c chainClient) AssumeRoleWithWebIdentity(ctx context.Context, in *sts.AssumeRoleWithWebIdentityInput,
	options ...func(*sts.Options),
) (*sts.AssumeRoleWithWebIdentityOutput, error) {
	return c.sts.AssumeRoleWithWebIdentity(ctx, in, append(options, c.redirect)...)
}
