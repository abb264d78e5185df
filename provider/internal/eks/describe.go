package eks

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	awseks "github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
)

// describe asks EKS for a cluster's endpoint and certificate authority.
func describe(ctx context.Context, l login, name string) (endpoint, authority string, err error) {
	s, err := l.open(ctx)
	if err != nil {
		return "", "", err
	}
	reply, err := awseks.NewFromConfig(s.config).DescribeCluster(ctx, &awseks.DescribeClusterInput{Name: &name})
	if _, ok := errors.AsType[*types.ResourceNotFoundException](err); ok {
		return "", "", problem.New("clusterName", "EKS has no cluster %q in %s for %s; check the name, the region "+
			"and the account, and pass endpoint and certificateAuthority if this program creates the cluster",
			name, l.region, s.source)
	}
	if err != nil {
		return "", "", fmt.Errorf("cannot describe the cluster %q in %s with %s: %s\n%s", name, l.region, s.source, cause(err),
			advice(err, "Allow that identity eks:DescribeCluster, or pass endpoint and certificateAuthority."))
	}

	cluster := cmp.Or(reply.Cluster, &types.Cluster{})
	if cluster.CertificateAuthority != nil {
		endpoint, authority = aws.ToString(cluster.Endpoint), aws.ToString(cluster.CertificateAuthority.Data)
	}
	// A kubeconfig without a server would send requests to localhost.
	if endpoint == "" || authority == "" {
		return "", "", fmt.Errorf("the cluster %q has no endpoint yet (its status is %s); try again when it is ACTIVE",
			name, cluster.Status)
	}
	return endpoint, authority, nil
}
