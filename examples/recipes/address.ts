import * as k8s from "@pulumi/kubernetes";
import * as awslbc from "@pulumiawslbc/pulumi-awslbc";

const ingress = new k8s.networking.v1.Ingress("shop", {
    // awslbc.LoadBalancer does the waiting, and fails with the controller's reason.
    metadata: { annotations: { "pulumi.com/skipAwait": "true" } },
    spec: {
        ingressClassName: "alb",
        defaultBackend: { service: { name: "shop", port: { number: 80 } } },
    },
});

const lb = new awslbc.LoadBalancer("shop", { kind: "Ingress", metadata: ingress.metadata });

export const hostname = lb.hostname;
