import { PolicyPack } from "@pulumi/policy";

new PolicyPack("awslbc", {
    policies: [{
        name: "keep-load-balancers",
        description: "No program gives standing consent to the loss of a load balancer.",
        enforcementLevel: "mandatory",
        validateResource: ({ type, props }, report) => {
            if (!type.startsWith("awslbc:index:")) {
                return;
            }
            if (props.allow?.some((entry: string | null) => entry)) {
                report("Remove `allow`, and set AWSLBC_ALLOW for the one run that needs it.");
            }
            if (props.teardown?.policy === "delete") {
                report("Remove `teardown.policy`, and set AWSLBC_TEARDOWN for the one run that needs it.");
            }
        },
    }],
});
