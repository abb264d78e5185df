name: inputs
runtime: yaml

resources:
  empty:
    type: awslbc:Controller
    properties:
      clusterName: prod
      certificates: { certManager: {} }
      iam: { podIdentity: {} }
  full:
    type: awslbc:Controller
    properties:
      clusterName: prod
      chart: { version: 3.7.1 }
      certificates: { keyAlgorithm: RSA, caGeneration: 2 }
      iam:
        irsa: { oidcProviderArn: oidc, policyArns: [extra], tags: { cost_center: "1" } }
      teardown: { policy: delete, timeoutSeconds: 60 }
      values: { env: { snake_case: kept }, enableShield: false, dnsPolicy: null }
      valueYamlFiles:
        - fn::stringAsset: "logLevel: debug"
  web:
    type: awslbc:LoadBalancer
    properties:
      kind: Ingress
      metadata: { name: web, annotations: { a.b/c_d: e } }
      allow: [load-balancer-replacement]

outputs:
  balancer: ${web.hostname}
  empty: ${empty.ingressClassName}
  full: ${full.ingressClassName}
  kubeconfig:
    fn::invoke:
      function: awslbc:getKubeconfig
      arguments: { clusterName: prod, roleArn: role }
      return: kubeconfig
  policy:
    fn::invoke:
      function: awslbc:getIamPolicy
      arguments: { globalAccelerator: true }
      return: policy
