import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";

const config = new pulumi.Config();

// The names, the version and the values are those of the `helm upgrade` command that the hand-over has printed.
new k8s.helm.v3.Release("lbc", {
    name: "aws-load-balancer-controller",
    namespace: "kube-system",
    chart: "aws-load-balancer-controller",
    version: "3.8.0",
    repositoryOpts: { repo:  "https://aws.github.io/eks-charts" },
    values: {
        clusterName: config.require("clusterName"),
        region: config.require("region"),
        vpcId: config.require("vpcId"),
        keepTLSSecret: true, // keeps the certificate that the pods serve
    },
});
