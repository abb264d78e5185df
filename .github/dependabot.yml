version: 2
updates:
  - package-ecosystem: gomod
    directories: [/, /tests, /tests/upstream, /examples, /examples/go, /tools, /tools/*]
    schedule:
      interval: weekly
    # Each group moves together, so the modules keep sharing one build of it.
    groups:
      pulumi:
        patterns: [github.com/pulumi/*]
      kubernetes:
        patterns: [k8s.io/*, sigs.k8s.io/*, helm.sh/*]
      aws:
        patterns: [github.com/aws/*]

  # The generator writes the manifests under sdk/, so version updates reach them through /tools and
  # `make generate`. These entries with a limit of 0 leave them only security updates.
  - package-ecosystem: gomod
    directory: /sdk
    schedule:
      interval: weekly
    open-pull-requests-limit: 0
  - package-ecosystem: npm
    directory: /sdk/nodejs
    schedule:
      interval: weekly
    open-pull-requests-limit: 0
  - package-ecosystem: pip
    directory: /sdk/python
    schedule:
      interval: weekly
    open-pull-requests-limit: 0

  - package-ecosystem: npm
    directories: [/examples/typescript, /examples/eks/typescript]
    schedule:
      interval: weekly
  - package-ecosystem: pip
    directories: [/examples/python, /examples/eks/python]
    schedule:
      interval: weekly
  - package-ecosystem: github-actions
    directory: /
    schedule:
      interval: weekly
