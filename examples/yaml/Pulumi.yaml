name: example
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

outputs:
  ingressClassName: ${lbc.ingressClassName}
