// A program whose components have explicit providers, and a transform that returns the options that it is given.
const pulumi = require("@pulumi/pulumi");
const k8s = require("@pulumi/kubernetes");
const awslbc = require("@pulumiawslbc/pulumi-awslbc");

const { scope, kubeconfig, elsewhere, args, ingress } = JSON.parse(process.env.PROVIDERS ?? "{}");

/** @type {import("@pulumi/pulumi").ResourceTransform} */
const unchanged = ({ props, opts }) => ({ props, opts });
if (scope === "stack") {
    pulumi.runtime.registerResourceTransform(unchanged);
}
const transforms = scope === "stack" ? [] : [unchanged];

class AwsProvider extends pulumi.ProviderResource {
    constructor() {
        super("aws", "named", {}, { version: "7.0.0" });
    }
}
const provider = new k8s.Provider("named", { kubeconfig });

// The Controller names a Kubernetes provider of its own, and inherits the AWS provider.
const parent = new pulumi.ComponentResource("platform:index:Addons", "addons", {}, {
    providers: [new k8s.Provider("elsewhere", { kubeconfig: elsewhere }), new AwsProvider()],
});
const lbc = new awslbc.Controller("lbc", args, { parent, providers: [provider], transforms });

ingress.spec.ingressClassName = lbc.ingressClassName;
const app = new k8s.networking.v1.Ingress("app", ingress, { provider });
exports.hostname = new awslbc.LoadBalancer("app", { kind: "Ingress", metadata: app.metadata }, { provider, transforms }).hostname;
