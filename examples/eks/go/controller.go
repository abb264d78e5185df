package main

import (
	awseks "github.com/pulumi/pulumi-aws/sdk/v7/go/aws/eks"
	"github.com/pulumi/pulumi-awsx/sdk/v3/go/awsx/ec2"
	"github.com/pulumi/pulumi-eks/sdk/v4/go/eks"
	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/pulumiawslbc/pulumi-awslbc/sdk/go/awslbc"
)

// newController makes a cluster with the controller in it, and returns the cluster's provider too.
func newController(ctx *pulumi.Context) (*awslbc.Controller, *kubernetes.Provider, error) {
	strategy := ec2.SubnetAllocationStrategyAuto
	// The controller chooses a load balancer's subnets by these tags.
	vpc, err := ec2.NewVpc(ctx, "vpc", &ec2.VpcArgs{
		SubnetStrategy: &strategy,
		SubnetSpecs: []ec2.SubnetSpecArgs{
			{Type: ec2.SubnetTypePublic, Tags: pulumi.StringMap{"kubernetes.io/role/elb": pulumi.String("1")}},
			{Type: ec2.SubnetTypePrivate, Tags: pulumi.StringMap{"kubernetes.io/role/internal-elb": pulumi.String("1")}},
		},
	})
	if err != nil {
		return nil, nil, err
	}

	// With DependsOn, `destroy` keeps the NAT gateways until the controller no longer needs to reach AWS.
	cluster, err := eks.NewCluster(ctx, "prod", &eks.ClusterArgs{
		VpcId:                        vpc.VpcId,
		PublicSubnetIds:              vpc.PublicSubnetIds,
		PrivateSubnetIds:             vpc.PrivateSubnetIds,
		NodeAssociatePublicIpAddress: pulumi.BoolRef(false),
		CreateOidcProvider:           pulumi.Bool(true),
	}, pulumi.DependsOn([]pulumi.Resource{vpc}))
	if err != nil {
		return nil, nil, err
	}

	provider, err := kubernetes.NewProvider(ctx, "prod", &kubernetes.ProviderArgs{Kubeconfig: cluster.KubeconfigJson})
	if err != nil {
		return nil, nil, err
	}

	name := cluster.EksCluster.ApplyT(func(c *awseks.Cluster) pulumi.StringOutput { return c.Name })
	lbc, err := awslbc.NewController(ctx, "lbc", &awslbc.ControllerArgs{
		ClusterName: name.(pulumi.StringOutput),
		// This makes the role and its policy.
		Iam:               &awslbc.IamArgs{Irsa: &awslbc.IrsaArgs{OidcProviderArn: cluster.OidcProviderArn}},
		DefaultTargetType: awslbc.TargetTypeIp,
	}, pulumi.Providers(provider), pulumi.DependsOn([]pulumi.Resource{cluster}))
	return lbc, provider, err
}
