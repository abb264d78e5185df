import pulumi
import pulumi_awslbc as awslbc

config = pulumi.Config()

# Unless the pods get an AWS role in another way, also set iam.
lbc = awslbc.Controller(
    "lbc",
    cluster_name=config.require("clusterName"),
    region=config.require("region"),
    vpc_id=config.require("vpcId"),
    default_target_type=awslbc.TargetType.IP,
    pod_disruption_budget={"max_unavailable": 1},
)

pulumi.export("ingressClassName", lbc.ingress_class_name)
