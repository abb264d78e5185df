name: test

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        check: [.ci/run, make test-race]
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
          cache-dependency-path: "**/go.sum"
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      # With micromamba, tools/setup.sh downloads the control plane instead of compiling it.
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: ${{ runner.temp }}/micromamba/micromamba
          init-shell: none
      - run: echo "$RUNNER_TEMP/micromamba" >>"$GITHUB_PATH"
      - uses: actions/cache@v4
        with:
          path: ~/.cache/awslbc-tools
          key: tools-${{ runner.os }}-${{ matrix.check }}-${{ hashFiles('tools/**') }}
      - run: ${{ matrix.check }}
