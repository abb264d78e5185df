import * as aws from "@pulumi/aws";
import * as k8s from "@pulumi/kubernetes";
import * as awslbc from "@pulumiawslbc/pulumi-awslbc";

const lbc = new awslbc.Controller("lbc", { clusterName: "prod", iam: { podIdentity: {} }, defaultTargetType: "ip" });

const shop = new k8s.networking.v1.Ingress("shop", {
    // awslbc.LoadBalancer does the waiting, and fails with the controller's reason.
    metadata: { annotations: { "pulumi.com/skipAwait": "true", "alb.ingress.kubernetes.io/scheme": "internet-facing" } },
    spec: {
        ingressClassName: lbc.ingressClassName,
        defaultBackend: { service: { name: "shop", port: { number: 80 } } },
    },
});
const lb = new awslbc.LoadBalancer("shop", { kind: "Ingress", metadata: shop.metadata });

new aws.route53.Record("shop", {
    zoneId: aws.route53.getZoneOutput({ name: "example.com" }).zoneId,
    name: "shop.example.com",
    type: "A",
    aliases: [{ name: lb.hostname, zoneId: lb.zoneId, evaluateTargetHealth: true }],
});
