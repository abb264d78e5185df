#!/usr/bin/env bash
# Runs tools/codegen on this repository, with the given flags.

source "$(dirname "$0")/lib.sh"

GOFLAGS=$(tool_goflags) go run -C "$root/tools/codegen" . -root "$root" "$@"
