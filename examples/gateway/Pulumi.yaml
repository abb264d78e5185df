name: gateway
runtime: yaml
description: The controller, the Gateway API, and a public ALB that routes to the Service "web".

config:
  clusterName: { type: string }
  region: { type: string }
  vpcId: { type: string }

resources:
  # Unless the pods get an AWS role in another way, also set iam.
  lbc:
    type: awslbc:Controller
    properties:
      clusterName: ${clusterName}
      region: ${region}
      vpcId: ${vpcId}
      gatewayApi: {}
      defaultTargetType: ip

  gateway:
    type: kubernetes:yaml/v2:ConfigGroup
    properties:
      objs:
        - apiVersion: gateway.k8s.aws/v1
          kind: LoadBalancerConfiguration
          metadata: { name: public, namespace: default }
          spec: { scheme: internet-facing }
        - apiVersion: gateway.networking.k8s.io/v1
          kind: Gateway
          metadata: { name: web, namespace: default }
          spec:
            gatewayClassName: ${lbc.albGatewayClassName}
            infrastructure:
              parametersRef: { group: gateway.k8s.aws, kind: LoadBalancerConfiguration, name: public }
            listeners:
              - { name: http, port: 80, protocol: HTTP }
        - apiVersion: gateway.networking.k8s.io/v1
          kind: HTTPRoute
          metadata: { name: web, namespace: default }
          spec:
            parentRefs: [{ name: web }]
            rules:
              - backendRefs: [{ name: web, port: 80 }]
    options:
      dependsOn: ["${lbc}"]

outputs:
  gatewayClassName: ${lbc.albGatewayClassName}
