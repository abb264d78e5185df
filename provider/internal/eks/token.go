package eks

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clientauth "k8s.io/client-go/pkg/apis/clientauthentication/v1"
)

const (
	tokenPrefix   = "k8s-aws-v1."
	clusterHeader = "x-k8s-aws-id"
	emptyBodyHash = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"
	// EKS accepts a token for 15 minutes, whatever X-Amz-Expires says. One is kept in hand.
	tokenLifetime = 14 * time.Minute
)

// sign presigns the GetCallerIdentity request that the cluster will send to STS.
func (s session) sign(ctx context.Context, cluster string, now time.Time) (*clientauth.ExecCredentialStatus, error) {
	// The cluster accepts only STS's own hosts, so AWS_ENDPOINT_URL must not apply here.
	fips := sts.NewFromConfig(s.config).Options().EndpointOptions.UseFIPSEndpoint == aws.FIPSEndpointStateEnabled
	endpoint, err := sts.NewDefaultEndpointResolverV2().ResolveEndpoint(ctx,
		sts.EndpointParameters{Region: &s.config.Region, UseFIPS: &fips})
	if err != nil {
		return nil, fmt.Errorf("finding STS in %s: %w", s.config.Region, err)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet,
		"https://"+endpoint.URI.Host+"/?Action=GetCallerIdentity&Version=2011-06-15&X-Amz-Expires=60", nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set(clusterHeader, cluster)

	url, _, err := v4.NewSigner().PresignHTTP(ctx, s.credentials, request, emptyBodyHash, "sts", s.config.Region, now)
	if err != nil {
		return nil, fmt.Errorf("signing with %s: %w", s.source, err)
	}

	expires := now.Add(tokenLifetime)
	if s.credentials.CanExpire && s.credentials.Expires.Before(expires) {
		expires = s.credentials.Expires
	}
	if !expires.After(now) {
		return nil, fmt.Errorf("the credentials from %s expired at %s; renew them",
			s.source, expires.UTC().Format(time.RFC3339))
	}
	return &clientauth.ExecCredentialStatus{
		Token:               tokenPrefix + base64.RawURLEncoding.EncodeToString([]byte(url)),
		ExpirationTimestamp: &metav1.Time{Time: expires},
	}, nil
}
