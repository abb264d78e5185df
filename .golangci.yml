version: "2"

run:
  tests: true
  # Several modules are linted one after another, sometimes from more than one checkout.
  allow-parallel-runners: true

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - durationcheck
    - errorlint
    - misspell
    - nolintlint
    - unconvert
    - usestdlibvars
  disable:
    # scripts/lint.sh runs go vet itself.
    - govet
  exclusions:
    presets:
      - std-error-handling

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
