import pulumi
import pulumi_awslbc as awslbc

config = pulumi.Config()

lbc = awslbc.Controller(
    "lbc",
    cluster_name=config.require("clusterName"),
    region=config.require("region"),
    vpc_id=config.require("vpcId"),
)

pulumi.export("ingressClassName", lbc.ingress_class_name)
