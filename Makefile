SHELL := bash
.SHELLFLAGS := -euo pipefail -c
.DEFAULT_GOAL := help
# The set-up steps share one folder of tools.
.NOTPARALLEL:

export CGO_ENABLED := 0

PARALLEL ?= 4
STAMP := github.com/pulumiawslbc/pulumi-awslbc/provider/internal/plugin/version.stamped

# Starts a recipe line that needs the tools and bin/ on PATH.
WITH_TOOLS := exports=$$(tools/setup.sh env); eval "$$exports";

# Follows WITH_TOOLS on a line that runs the examples or other programs from their folders.
WITH_EXAMPLES := export AWSLBC_TEST_EXAMPLES="$$AWSLBC_TOOLS/examples"; scripts/prepare-examples.sh "$$AWSLBC_TEST_EXAMPLES";

.PHONY: help build demo cluster env test test-unit test-race test-sdks test-e2e bench soak check-charts generate lint dist

help: ## Print this list
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "  make %-13s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build the plugin, bin/pulumi-resource-awslbc
	@echo "==> Building the plugin" >&2
	@go build $(if $(VERSION),-ldflags "-X $(STAMP)=$(VERSION)") -o bin/ ./provider/cmd/pulumi-resource-awslbc

demo: setup-moto build ## Install on a throwaway local cluster, get an Ingress its address, show that a second up changes nothing, destroy
	@$(WITH_TOOLS) cd tests; go run ./cmd/demo

# The binary replaces the shell, since `go run` would not pass a SIGTERM on.
cluster: need-DIR $(if $(AWS),setup-moto,setup-cluster) ## Run the local cluster in DIR=folder until interrupted; AWS=1 adds moto
	@go build -C tests -o ../bin/awslbc-cluster ./cmd/cluster
	@$(WITH_TOOLS) mkdir -p "$$DIR"; exec bin/awslbc-cluster -dir "$$(cd "$$DIR" && pwd)" $(if $(AWS),-aws)

env: setup-cluster build ## Print exports for the tools and the plugin: eval "$(make -s env)"
	@tools/setup.sh env

test: test-unit test-sdks test-e2e ## Run all tests, or those that match RUN=regexp

test-unit: setup-test ## Run the tests that need no cluster, and check the generated files
	@$(WITH_TOOLS) scripts/test-unit.sh

test-race: setup-test ## Run test-unit under the race detector
	@$(WITH_TOOLS) RACE=1 scripts/test-unit.sh

test-sdks: setup-test ## Check what each language's SDK sends to the plugin
	@$(WITH_TOOLS) $(WITH_EXAMPLES) go test -C tests/drivers -count=1 -run "$${RUN:-}" ./...

test-e2e: setup-test build ## Run the tests on local clusters, PARALLEL=4 at a time
	@$(WITH_TOOLS) PLATFORMS=host scripts/dist.sh
	@$(WITH_TOOLS) $(WITH_EXAMPLES) cd tests; go test -v -count=1 -timeout 75m -parallel $(PARALLEL) -run "$${RUN:-}" $$(go list ./... | grep -v '/drivers$$')

bench: setup-test build ## Measure the component against Pulumi's helm.v4.Chart and helm.v3.Release
	@$(WITH_TOOLS) $(WITH_EXAMPLES) cd tests; go run ./cmd/bench

soak: test-race build ## Run test-race, install and destroy through a proxy that resets connections, run 200 random steps and 100 random edits, repeat a teardown, and back out of an adoption at every phase
	@$(WITH_TOOLS) $(WITH_EXAMPLES) cd tests; go run ./cmd/soak
	@$(WITH_TOOLS) go test -C tests -v -count=1 -timeout 2h -parallel $(PARALLEL) ./e2e -run TestAnySequence -sequences 10 -steps 20
	@$(WITH_TOOLS) go test -C tests -v -count=1 -timeout 2h -parallel $(PARALLEL) ./e2e -run TestAnyEdit -edit-sequences 5 -edit-steps 20
	@$(WITH_TOOLS) go test -C tests -v -count=1 -timeout 1h ./e2e -run ReadTheLogOnce -watchers 100
	@$(WITH_TOOLS) go test -C tests -v -count=1 -timeout 1h ./e2e -run LeavesNoSecurityGroup -release-rounds 10
	@$(WITH_TOOLS) go test -C tests -v -count=1 -timeout 1h -parallel $(PARALLEL) ./e2e -run TestAnAdoptionIsBackedOut -every-stop

check-charts: need-CHARTS ## Check every chart version in CHARTS=folder
	@charts=$$(cd "$$CHARTS" && pwd); go run -C tests/upstream ./cmd/check-charts "$$charts"

generate: ## Regenerate sdk/, the API reference and the programs in the docs
	@scripts/codegen.sh

lint: setup-lint ## Lint everything that is written by hand, and compile the SDKs
	@$(WITH_TOOLS) scripts/lint.sh

dist: ## Build a release in dist/; takes VERSION=x.y.z and PLATFORMS=host
	@scripts/dist.sh

setup-%:
	@tools/setup.sh $* >&2

need-%:
	@$(if $($*),,$(error set $*: make $(MAKECMDGOALS) $*=folder))
