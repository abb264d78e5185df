import * as aws from "@pulumi/aws";
import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import * as awslbc from "@pulumiawslbc/pulumi-awslbc";

import { lbc, provider } from "./controller";

// With this label, a new pod is ready only once the load balancer finds it healthy.
const namespace = new k8s.core.v1.Namespace("shop", {
    metadata: { labels: { "elbv2.k8s.aws/pod-readiness-gate-inject": "enabled" } },
}, { provider, dependsOn: [lbc] }).metadata.name;

const labels = { app: "shop" };

const deployment = new k8s.apps.v1.Deployment("shop", {
    metadata: { namespace },
    spec: {
        replicas: 2,
        selector: { matchLabels: labels },
        template: {
            metadata: { labels },
            spec: {
                terminationGracePeriodSeconds: 60,
                containers: [{
                    name: "shop",
                    image: "nginx:stable",
                    ports: [{ containerPort: 80 }],
                    // An old pod goes on serving until the load balancer has stopped sending it requests.
                    lifecycle: { preStop: { sleep: { seconds: 30 } } },
                }],
            },
        },
    },
}, { provider });

const service = new k8s.core.v1.Service("shop", {
    metadata: { namespace },
    spec: { selector: labels, ports: [{ port: 80 }] },
}, { provider, dependsOn: [deployment] });

const ingress = new k8s.networking.v1.Ingress("shop", {
    metadata: {
        namespace,
        annotations: {
            "alb.ingress.kubernetes.io/scheme": "internet-facing",
            // awslbc.LoadBalancer waits instead, and says why if there is no address.
            "pulumi.com/skipAwait": "true",
        },
    },
    spec: {
        // This output makes Pulumi delete the Ingress, and so its load balancer, before the controller.
        ingressClassName: lbc.ingressClassName,
        defaultBackend: { service: { name: service.metadata.name, port: { number: 80 } } },
    },
}, { provider });

const lb = new awslbc.LoadBalancer("shop", { kind: "Ingress", metadata: ingress.metadata }, { providers: [provider] });

// The domain is that of a public hosted zone in your account: pulumi config set domain example.com
const zone = aws.route53.getZoneOutput({ name: new pulumi.Config().require("domain") });

const record = new aws.route53.Record("shop", {
    zoneId: zone.zoneId,
    name: "shop",
    type: "A",
    aliases: [{ name: lb.hostname, zoneId: lb.zoneId, evaluateTargetHealth: true }],
});

export const url = pulumi.interpolate`http://${record.fqdn}`;
