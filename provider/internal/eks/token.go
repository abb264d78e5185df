package eks

import (
	"context"
	"encoding/base64"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	smithyhttp "github.com/aws/smithy-go/transport/http"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clientauth "k8s.io/client-go/pkg/apis/clientauthentication/v1"
)

const (
	tokenPrefix   = "k8s-aws-v1."
	clusterHeader = "x-k8s-aws-id"
	// EKS accepts a token for 15 minutes, whatever X-Amz-Expires says. One minute is left as a margin.
	tokenLifetime = 14 * time.Minute
)

// token presigns the GetCallerIdentity request that the cluster will send to STS.
func (l login) token(ctx context.Context, cluster string) (*clientauth.ExecCredentialStatus, error) {
	s, err := l.open(ctx)
	if err != nil {
		return nil, err
	}
	if s.credentials.Expired() {
		return nil, fmt.Errorf("the credentials from %s expired at %s; renew them",
			s.source, s.credentials.Expires.UTC().Format(time.RFC3339))
	}
	client := sts.NewFromConfig(s.config, func(o *sts.Options) {
		// The expiry below is that of these credentials, so the client must not fetch new ones.
		o.Credentials = credentials.StaticCredentialsProvider{Value: s.credentials}
		// The cluster accepts only STS's own regional hosts, so AWS_ENDPOINT_URL must not apply here.
		o.BaseEndpoint, o.EndpointOptions.UseDualStackEndpoint = nil, aws.DualStackEndpointStateDisabled
		// The token is signed with SigV4, even if the profile prefers SigV4a.
		o.AuthSchemePreference = nil
	}, sts.WithAPIOptions(smithyhttp.SetHeaderValue(clusterHeader, cluster), smithyhttp.SetHeaderValue("X-Amz-Expires", "60")))
	request, err := sts.NewPresignClient(client).PresignGetCallerIdentity(ctx, nil)
	if err != nil {
		return nil, fmt.Errorf("signing with %s: %s", s.source, cause(err))
	}

	expires := time.Now().Add(tokenLifetime)
	if s.credentials.CanExpire && s.credentials.Expires.Before(expires) {
		expires = s.credentials.Expires
	}
	return &clientauth.ExecCredentialStatus{
		Token:               tokenPrefix + base64.RawURLEncoding.EncodeToString([]byte(request.URL)),
		ExpirationTimestamp: &metav1.Time{Time: expires},
	}, nil
}
