#!/usr/bin/env bash
# Runs the tests that need no cluster, and checks that the generated files are fresh.

source "$(dirname "$0")/lib.sh"

# The IAM tests read this SDK's source. It is far too large to compile, so it is in no go.mod, and
# it is downloaded from outside any module so that it enters no go.sum.
aws_sdk=github.com/pulumi/pulumi-aws/sdk/v6@v6.83.4
say "Fetching $aws_sdk"
go mod download -C "$scratch" "$aws_sdk"
AWSLBC_TEST_PULUMI_AWS=$(go list -C "$scratch" -m -f '{{.Dir}}' "$aws_sdk")
export AWSLBC_TEST_PULUMI_AWS

say "Testing the plugin"
# The race detector needs cgo, and so a C compiler. `make lint` vets, so that is not done again for this build.
CGO_ENABLED=1 go test -C "$root" -race -vet=off -run "${RUN:-}" ./...

say "Testing it against the upstream chart and the tools"
# The same flags share that build. The tools can change while the code does not, so no result is cached.
CGO_ENABLED=1 go test -C "$root/tests/upstream" -race -vet=off -count=1 -run "${RUN:-}" ./...

say "Testing the generator"
GOFLAGS=$(tool_goflags) go test -C "$root/tools/codegen" -run "${RUN:-}" ./...

say "Checking the generated files"
"$root/scripts/codegen.sh" -check
