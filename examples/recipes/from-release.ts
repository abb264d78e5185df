import * as pulumi from "@pulumi/pulumi";
import * as awslbc from "@pulumiawslbc/pulumi-awslbc";

const config = new pulumi.Config();

// This takes the place of the helm.v3.Release. The names and the version are from `helm list`.
new awslbc.Controller("lbc", {
    adopt: true,
    releaseName: "aws-load-balancer-controller",
    namespace: "kube-system",
    chart: { version: "3.8.0" },
    clusterName: config.require("clusterName"),
    values: { region: config.require("region"), vpcId: config.require("vpcId") }, // the Release's values
});
