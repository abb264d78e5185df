import * as aws from "@pulumi/aws";
import * as awslbc from "@pulumiawslbc/pulumi-awslbc";

// Whoever runs `pulumi up` needs the EKS access policy AmazonEKSClusterAdminPolicy on this cluster.
const clusterName = "prod";

// Leave this out if the cluster has the add-on already.
const agent = new aws.eks.Addon("pod-identity-agent", { clusterName, addonName: "eks-pod-identity-agent" });

const lbc = new awslbc.Controller("lbc", {
    clusterName,
    iam: { podIdentity: {} }, // makes the controller's role, its policy and the association
    defaultTargetType: "ip",
}, { dependsOn: [agent] });

export const ingressClassName = lbc.ingressClassName;
