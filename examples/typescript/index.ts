import * as pulumi from "@pulumi/pulumi";
import * as awslbc from "@pulumiawslbc/pulumi-awslbc";

const config = new pulumi.Config();

// Unless the pods get an AWS role in another way, also set iam.
const lbc = new awslbc.Controller("lbc", {
    clusterName: config.require("clusterName"),
    region: config.require("region"),
    vpcId: config.require("vpcId"),
    defaultTargetType: "ip",
    podDisruptionBudget: { maxUnavailable: 1 },
});

export const ingressClassName = lbc.ingressClassName;
