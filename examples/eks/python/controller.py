import pulumi
import pulumi_awslbc as awslbc
import pulumi_awsx as awsx
import pulumi_eks as eks
import pulumi_kubernetes as k8s

# The controller chooses a load balancer's subnets by these tags.
vpc = awsx.ec2.Vpc(
    "vpc",
    subnet_strategy=awsx.ec2.SubnetAllocationStrategy.AUTO,
    subnet_specs=[
        {"type": awsx.ec2.SubnetType.PUBLIC, "tags": {"kubernetes.io/role/elb": "1"}},
        {"type": awsx.ec2.SubnetType.PRIVATE, "tags": {"kubernetes.io/role/internal-elb": "1"}},
    ],
)

# With depends_on, `destroy` keeps the NAT gateways until the controller no longer needs to reach AWS.
cluster = eks.Cluster(
    "prod",
    vpc_id=vpc.vpc_id,
    public_subnet_ids=vpc.public_subnet_ids,
    private_subnet_ids=vpc.private_subnet_ids,
    node_associate_public_ip_address=False,
    create_oidc_provider=True,
    opts=pulumi.ResourceOptions(depends_on=[vpc]),
)

provider = k8s.Provider("prod", kubeconfig=cluster.kubeconfig_json)

lbc = awslbc.Controller(
    "lbc",
    cluster_name=cluster.eks_cluster.name,
    iam={"irsa": {"oidc_provider_arn": cluster.oidc_provider_arn}},  # makes the role and its policy
    default_target_type=awslbc.TargetType.IP,
    opts=pulumi.ResourceOptions(providers=[provider], depends_on=[cluster]),
)
