import { LocalWorkspace } from "@pulumi/pulumi/automation";
import * as awslbc from "@pulumiawslbc/pulumi-awslbc";

// deploy installs the controller on the cluster of the current kubeconfig, and returns the name of its IngressClass.
export async function deploy(stackName: string, args: awslbc.ControllerArgs): Promise<string> {
    const stack = await LocalWorkspace.createOrSelectStack({
        projectName: "lbc",
        stackName,
        program: async () => ({ ingressClassName: new awslbc.Controller("lbc", args).ingressClassName }),
    });

    // This throws if awslbc refuses the change. The error's message has the reason, and the fix.
    await stack.preview();
    const { outputs } = await stack.up();
    return outputs.ingressClassName.value;
}
