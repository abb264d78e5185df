name: ingress
description: The controller, an Ingress, and the address of its load balancer.
runtime: yaml

config:
  clusterName: { type: string }
  region: { type: string }
  vpcId: { type: string }

resources:
  lbc:
    type: awslbc:Controller
    properties:
      clusterName: ${clusterName}
      region: ${region}
      vpcId: ${vpcId}

  hello:
    type: kubernetes:networking.k8s.io/v1:Ingress
    properties:
      metadata:
        annotations:
          pulumi.com/skipAwait: "true"
          alb.ingress.kubernetes.io/actions.hello: '{"type":"fixed-response","fixedResponseConfig":{"statusCode":"200"}}'
      spec:
        ingressClassName: ${lbc.ingressClassName}
        defaultBackend:
          service: { name: hello, port: { name: use-annotation } }
    options:
      version: 4.34.2

  lb:
    type: awslbc:LoadBalancer
    properties:
      kind: Ingress
      metadata: ${hello.metadata}

outputs:
  hostname: ${lb.hostname}
  zoneId: ${lb.zoneId}
