import * as awslbc from "@pulumiawslbc/pulumi-awslbc";

new awslbc.Controller("lbc", {
    clusterName: "prod",
    iam: { podIdentity: {} },
    teardown: { policy: "handOver" },
});
