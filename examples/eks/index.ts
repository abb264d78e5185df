import * as aws from "@pulumi/aws";
import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import * as awslbc from "@pulumiawslbc/pulumi-awslbc";

import { cluster, nodes, podIdentityAgent, vpc } from "./cluster";

const { kubeconfig } = awslbc.getKubeconfigOutput({
    clusterName: cluster.name,
    region: cluster.region,
    endpoint: cluster.endpoint,
    certificateAuthority: cluster.certificateAuthority.data,
});

// With clusterIdentifier, a changed kubeconfig does not replace every resource.
const provider = new k8s.Provider("eks", { kubeconfig, clusterIdentifier: cluster.arn });

const lbc = new awslbc.Controller("lbc", {
    clusterName: cluster.name,
    region: cluster.region,
    vpcId: vpc.vpcId,
    iam: { podIdentity: {} },
    defaultTargetType: "ip",
}, { providers: [provider], dependsOn: [nodes, podIdentityAgent] });

const labels = { app: "web" };

const deployment = new k8s.apps.v1.Deployment("web", {
    spec: {
        replicas: 2,
        selector: { matchLabels: labels },
        template: {
            metadata: { labels },
            spec: { containers: [{ name: "web", image: "nginx:stable", ports: [{ containerPort: 80 }] }] },
        },
    },
}, { provider, dependsOn: [nodes] });

const service = new k8s.core.v1.Service("web", {
    spec: { selector: deployment.spec.selector.matchLabels, ports: [{ port: 80 }] },
}, { provider });

const ingress = new k8s.networking.v1.Ingress("web", {
    metadata: {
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

const lb = new awslbc.LoadBalancer("web", { kind: "Ingress", metadata: ingress.metadata }, { providers: [provider] });

// The domain is that of a public hosted zone in your account: pulumi config set domain example.com
const zone = aws.route53.getZoneOutput({ name: new pulumi.Config().require("domain") });

const record = new aws.route53.Record("web", {
    zoneId: zone.zoneId,
    name: "shop",
    type: "A",
    aliases: [{ name: lb.hostname, zoneId: lb.zoneId, evaluateTargetHealth: true }],
});

export const url = pulumi.interpolate`http://${record.fqdn}`;
