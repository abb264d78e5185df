import pulumi
import pulumi_aws as aws
import pulumi_awslbc as awslbc
import pulumi_kubernetes as k8s
from controller import lbc, provider

# With this label, a new pod is ready only once the load balancer finds it healthy.
namespace = k8s.core.v1.Namespace(
    "shop",
    metadata={"labels": {"elbv2.k8s.aws/pod-readiness-gate-inject": "enabled"}},
    opts=pulumi.ResourceOptions(provider=provider, depends_on=[lbc]),
).metadata["name"]

labels = {"app": "shop"}

deployment = k8s.apps.v1.Deployment(
    "shop",
    metadata={"namespace": namespace},
    spec={
        "replicas": 2,
        "selector": {"match_labels": labels},
        "template": {
            "metadata": {"labels": labels},
            "spec": {
                "termination_grace_period_seconds": 60,
                "containers": [
                    {
                        "name": "shop",
                        "image": "nginx:stable",
                        "ports": [{"container_port": 80}],
                        # An old pod goes on serving until the load balancer has stopped sending it requests.
                        "lifecycle": {"pre_stop": {"sleep": {"seconds": 30}}},
                    }
                ],
            },
        },
    },
    opts=pulumi.ResourceOptions(provider=provider),
)

service = k8s.core.v1.Service(
    "shop",
    metadata={"namespace": namespace},
    spec={"selector": labels, "ports": [{"port": 80}]},
    opts=pulumi.ResourceOptions(provider=provider, depends_on=[deployment]),
)

ingress = k8s.networking.v1.Ingress(
    "shop",
    metadata={
        "namespace": namespace,
        "annotations": {
            "alb.ingress.kubernetes.io/scheme": "internet-facing",
            # awslbc.LoadBalancer waits instead, and says why if there is no address.
            "pulumi.com/skipAwait": "true",
        },
    },
    spec={
        # This output makes Pulumi delete the Ingress, and so its load balancer, before the controller.
        "ingress_class_name": lbc.ingress_class_name,
        "default_backend": {"service": {"name": service.metadata["name"], "port": {"number": 80}}},
    },
    opts=pulumi.ResourceOptions(provider=provider),
)

lb = awslbc.LoadBalancer(
    "shop",
    kind=awslbc.LoadBalancerKind.INGRESS,
    metadata=ingress.metadata,
    opts=pulumi.ResourceOptions(providers=[provider]),
)

# The domain is that of a public hosted zone in your account: pulumi config set domain example.com
zone = aws.route53.get_zone_output(name=pulumi.Config().require("domain"))

record = aws.route53.Record(
    "shop",
    zone_id=zone.zone_id,
    name="shop",
    type="A",
    aliases=[{"name": lb.hostname, "zone_id": lb.zone_id, "evaluate_target_health": True}],
)

pulumi.export("url", pulumi.Output.concat("http://", record.fqdn))
