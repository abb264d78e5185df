name: eks
description: An EKS cluster with the AWS Load Balancer Controller and an app behind an Ingress
runtime:
  name: python
  options:
    virtualenv: venv
