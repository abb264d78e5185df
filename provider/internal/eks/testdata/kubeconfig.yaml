apiVersion: v1
clusters:
- cluster:
    certificate-authority-data: AUTHORITY
    server: https://A1B2.gr7.eu-west-3.eks.amazonaws.com
  name: "123"
contexts:
- context:
    cluster: "123"
    user: "123"
  name: "123"
current-context: "123"
kind: Config
users:
- name: "123"
  user:
    exec:
      apiVersion: client.authentication.k8s.io/v1
      args:
      - plugin
      - run
      - --kind
      - resource
      - awslbc
      - --
      - token
      - --cluster-name
      - "123"
      - --region
      - eu-west-3
      - --profile
      - my team
      - --role-arn
      - arn:aws:iam::111122223333:role/deployer
      command: pulumi
      env:
      - name: PULUMI_SKIP_UPDATE_CHECK
        value: "true"
      - name: PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION
        value: "true"
      installHint: This kubeconfig gets its tokens from the awslbc plugin through
        the Pulumi CLI. Put pulumi on PATH and run `pulumi install` in the project's
        folder.
      interactiveMode: Never
