clusterName:
region:
vpcId:
logLevel:
syncPeriod:
defaultTags: {}
env: {}
controllerConfig:
  featureGates: {}
replicaCount: 1
image:
  repository: registry.invalid/controller
  tag: v3.0.0
serviceAccount:
  annotations: {}
ingressClassParams:
  spec: {}
enableCertManager: false
certManager:
  issuerRef: {}
webhookTLS: {}
