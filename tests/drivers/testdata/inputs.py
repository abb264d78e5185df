import pulumi
import pulumi_awslbc as awslbc
from pulumi_kubernetes.meta.v1.outputs import ObjectMeta

# Python takes an object as a dict or as a class. Both forms appear here, each empty and filled.
empty = awslbc.Controller(
    "empty",
    cluster_name="prod",
    certificates={"cert_manager": {}},
    iam=awslbc.IamArgs(pod_identity=awslbc.PodIdentityArgs()),
)
pulumi.export("empty", empty.ingress_class_name)

full = awslbc.Controller(
    "full",
    cluster_name="prod",
    chart=awslbc.ChartArgs(version="3.7.1"),
    certificates={"key_algorithm": "RSA", "ca_generation": 2},
    iam={
        "irsa": {
            "oidc_provider_arn": "oidc",
            "policy_arns": [pulumi.Output.from_input("extra")],
            "tags": {"cost_center": "1"},
        }
    },
    teardown={"policy": awslbc.TeardownPolicy.DELETE, "timeout_seconds": 60},
    values={"env": {"snake_case": "kept"}, "enableShield": False, "dnsPolicy": None},
    value_yaml_files=[pulumi.StringAsset("logLevel: debug")],
)
pulumi.export("full", full.ingress_class_name)

# This is the class of an object's metadata output.
metadata = ObjectMeta(name="web", annotations={"a.b/c_d": "e"})
balancer = awslbc.LoadBalancer(
    "web",
    kind=awslbc.LoadBalancerKind.INGRESS,
    metadata=pulumi.Output.from_input("").apply(lambda _: metadata),
    allow=["load-balancer-replacement"],
)
pulumi.export("balancer", balancer.hostname)

cluster = awslbc.get_kubeconfig_output(cluster_name=pulumi.Output.from_input("prod"), role_arn="role")
pulumi.export("kubeconfig", cluster.kubeconfig)
pulumi.export("policy", awslbc.get_iam_policy_output(global_accelerator=True).policy)
