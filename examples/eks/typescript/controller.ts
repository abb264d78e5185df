import * as awsx from "@pulumi/awsx";
import * as eks from "@pulumi/eks";
import * as k8s from "@pulumi/kubernetes";
import * as awslbc from "@pulumiawslbc/pulumi-awslbc";

// The controller chooses a load balancer's subnets by these tags.
const vpc = new awsx.ec2.Vpc("vpc", {
    subnetStrategy: "Auto",
    subnetSpecs: [
        { type: "Public", tags: { "kubernetes.io/role/elb": "1" } },
        { type: "Private", tags: { "kubernetes.io/role/internal-elb": "1" } },
    ],
});

// With dependsOn, `destroy` keeps the NAT gateways until the controller no longer needs to reach AWS.
const cluster = new eks.Cluster("prod", {
    vpcId: vpc.vpcId,
    publicSubnetIds: vpc.publicSubnetIds,
    privateSubnetIds: vpc.privateSubnetIds,
    nodeAssociatePublicIpAddress: false,
    createOidcProvider: true,
}, { dependsOn: [vpc] });

export const provider = new k8s.Provider("prod", { kubeconfig: cluster.kubeconfigJson });

export const lbc = new awslbc.Controller("lbc", {
    clusterName: cluster.eksCluster.name,
    iam: { irsa: { oidcProviderArn: cluster.oidcProviderArn } }, // makes the role and its policy
    defaultTargetType: "ip",
}, { providers: [provider], dependsOn: [cluster] });
