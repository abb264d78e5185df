#!/usr/bin/env bash
# Runs the tests that need no cluster, and checks that the generated files are fresh.
#   RACE=1   runs the plugin's tests under the race detector, which compiles every dependency again

source "$(dirname "$0")/lib.sh"

# The IAM tests read this SDK's source. It is far too large to compile, so it is in no go.mod, and
# it is downloaded from outside any module so that it enters no go.sum.
aws_sdk=github.com/pulumi/pulumi-aws/sdk/v6@v6.83.4
say "Fetching $aws_sdk"
go mod download -C "$scratch" "$aws_sdk"
AWSLBC_TEST_PULUMI_AWS=$(go list -C "$scratch" -m -f '{{.Dir}}' "$aws_sdk")
export AWSLBC_TEST_PULUMI_AWS

# The race detector needs cgo, and so a C compiler. `make lint` vets, so that is not done again.
test_module() {
	CGO_ENABLED=${RACE:-0} go test -C "$1" -race="${RACE:-0}" -vet=off -run "${RUN:-}" "${@:2}" ./...
}

say "Testing the plugin"
test_module "$root"

say "Testing it against the upstream chart and the tools"
# The tools can change while the code does not, so no result is cached.
test_module "$root/tests/upstream" -count=1

say "Testing the generator"
GOFLAGS=$(tool_goflags) go test -C "$root/tools/codegen" -run "${RUN:-}" ./...

say "Checking the generated files"
"$root/scripts/codegen.sh" -check
