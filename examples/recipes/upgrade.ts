import * as pulumi from "@pulumi/pulumi";
import * as awslbc from "@pulumiawslbc/pulumi-awslbc";

new awslbc.Controller("lbc", {
    clusterName: "prod",
    iam: { podIdentity: {} },
    // Without this, the chart's version follows the package's.
    chart: { version: new pulumi.Config().require("chartVersion") },
});
