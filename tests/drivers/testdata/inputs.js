const pulumi = require("@pulumi/pulumi");
const awslbc = require("@pulumiawslbc/pulumi-awslbc");

exports.empty = new awslbc.Controller("empty", {
    clusterName: "prod",
    certificates: { certManager: {} },
    iam: { podIdentity: {} },
}).ingressClassName;

exports.full = new awslbc.Controller("full", {
    clusterName: "prod",
    chart: { version: "3.7.1" },
    certificates: { keyAlgorithm: "RSA", caGeneration: 2 },
    iam: { irsa: { oidcProviderArn: "oidc", policyArns: [pulumi.output("extra")], tags: { cost_center: "1" } } },
    teardown: { policy: awslbc.TeardownPolicy.Delete, timeoutSeconds: 60 },
    values: { env: { snake_case: "kept" }, enableShield: false, dnsPolicy: null },
    valueYamlFiles: [new pulumi.asset.StringAsset("logLevel: debug")],
}).ingressClassName;

exports.balancer = new awslbc.LoadBalancer("web", {
    kind: awslbc.LoadBalancerKind.Ingress,
    metadata: pulumi.output({ name: "web", annotations: { "a.b/c_d": "e" } }),
    allow: ["load-balancer-replacement"],
}).hostname;

exports.kubeconfig = awslbc.getKubeconfigOutput({ clusterName: pulumi.output("prod"), roleArn: "role" }).kubeconfig;
exports.policy = awslbc.getIamPolicyOutput({ globalAccelerator: true }).policy;
