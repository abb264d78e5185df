import * as awslbc from "@pulumiawslbc/pulumi-awslbc";

new awslbc.Controller("lbc", {
    clusterName: "prod", // Keep all other inputs as they are.
    teardown: { policy: "handOver" },
});
