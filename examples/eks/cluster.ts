import * as aws from "@pulumi/aws";
import * as awsx from "@pulumi/awsx";

function serviceRole(name: string, service: string, policies: string[]): aws.iam.Role {
    return new aws.iam.Role(name, {
        assumeRolePolicy: aws.iam.assumeRolePolicyForPrincipal({ Service: service }),
        managedPolicyArns: policies,
    });
}

// The controller chooses a load balancer's subnets by these tags.
export const vpc = new awsx.ec2.Vpc("vpc", {
    numberOfAvailabilityZones: 2,
    natGateways: { strategy: "Single" },
    subnetStrategy: "Auto",
    subnetSpecs: [
        { type: "Public", tags: { "kubernetes.io/role/elb": "1" } },
        { type: "Private", tags: { "kubernetes.io/role/internal-elb": "1" } },
    ],
});

export const cluster = new aws.eks.Cluster("cluster", {
    roleArn: serviceRole("cluster", "eks.amazonaws.com", [aws.iam.ManagedPolicy.AmazonEKSClusterPolicy]).arn,
    vpcConfig: { subnetIds: vpc.privateSubnetIds, endpointPrivateAccess: true },
    accessConfig: { authenticationMode: "API", bootstrapClusterCreatorAdminPermissions: true },
}, {
    // The controller reaches AWS through the VPC's NAT gateway, which must outlive it at teardown.
    dependsOn: [vpc],
});

export const nodes = new aws.eks.NodeGroup("nodes", {
    clusterName: cluster.name,
    nodeRoleArn: serviceRole("nodes", "ec2.amazonaws.com", [
        aws.iam.ManagedPolicy.AmazonEKSWorkerNodePolicy,
        aws.iam.ManagedPolicy.AmazonEKS_CNI_Policy,
        aws.iam.ManagedPolicy.AmazonEC2ContainerRegistryReadOnly,
    ]).arn,
    subnetIds: vpc.privateSubnetIds,
    scalingConfig: { minSize: 2, desiredSize: 2, maxSize: 3 },
});

export const podIdentityAgent = new aws.eks.Addon("pod-identity-agent", {
    clusterName: cluster.name,
    addonName: "eks-pod-identity-agent",
}, { dependsOn: [nodes] });
