// Reads {policy, accesses, account} and prints IAM's verdict on each access. The argument is the folder in
// which the simulator is installed.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { argv, stdout } from "node:process";

const { runSimulation, runUnsafeSimulation } = createRequire(`${argv[2]}/`)("@cloud-copilot/iam-simulate");
const { policy, accesses, account } = JSON.parse(readFileSync(0, "utf8"));

// Classic load balancers have actions of these names too, and the simulator's data has only theirs.
// So it judges them without first checking the resource's type and the condition keys.
const alsoClassic = ["AddTags", "RemoveTags", "CreateLoadBalancer", "DeleteLoadBalancer", "ModifyLoadBalancerAttributes"];

const verdicts = [];
for (const { action, resource, context } of accesses) {
    const simulation = {
        identityPolicies: [{ name: "controller", policy: JSON.parse(policy) }],
        serviceControlPolicies: [],
        resourceControlPolicies: [],
        request: {
            action,
            principal: `arn:aws:iam::${account}:role/controller`,
            resource: { accountId: account, resource },
            contextVariables: context,
        },
    };
    if (alsoClassic.includes(action.split(":")[1])) {
        verdicts.push(runUnsafeSimulation(simulation, {}));
        continue;
    }
    const response = await runSimulation(simulation, {});
    if (response.resultType === "error") {
        throw new Error(`${action} on ${resource}: ${JSON.stringify(response.errors)}`);
    }
    verdicts.push(response.overallResult);
}
stdout.write(JSON.stringify(verdicts));
