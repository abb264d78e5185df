import pulumi
import pulumi_awslbc as awslbc
import pulumi_kubernetes as k8s

ingress = k8s.networking.v1.Ingress(
    "shop",
    # awslbc.LoadBalancer does the waiting, and fails with the controller's reason.
    metadata={"annotations": {"pulumi.com/skipAwait": "true"}},
    spec={
        "ingress_class_name": "alb",
        "default_backend": {"service": {"name": "shop", "port": {"number": 80}}},
    },
)

lb = awslbc.LoadBalancer("shop", kind=awslbc.LoadBalancerKind.INGRESS, metadata=ingress.metadata)

pulumi.export("hostname", lb.hostname)
