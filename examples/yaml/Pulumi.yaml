name: example
runtime: yaml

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
      defaultTargetType: ip
      podDisruptionBudget: { maxUnavailable: 1 }

outputs:
  ingressClassName: ${lbc.ingressClassName}
