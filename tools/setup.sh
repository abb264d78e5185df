#!/usr/bin/env bash
# Installs the tools that the demo, the tests and the linters need, outside the checkout.
set -euo pipefail

usage() {
	cat <<'USAGE'
usage: tools/setup.sh [cluster|moto|test|lint]...   install these groups of tools (default: cluster)
       tools/setup.sh env                           print the shell exports that put them to use

  AWSLBC_TOOLS=DIR              where tools are kept (default: ~/.cache/awslbc-tools)
  AWSLBC_RELEASED_PROVIDERS=1   download the kubernetes and tls providers instead of building them
USAGE
}

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
tools=${AWSLBC_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/awslbc-tools}
[[ $tools == /* ]] || tools=$PWD/$tools

# shellcheck source=tools/pins.sh
source "$here/pins.sh"
# shellcheck source=tools/steps.sh
source "$here/steps.sh"

# Installers. Each is run by `step`, and only when it is out of date.

conda_create() { # prefix name, packages
	local conda
	conda=$(command -v micromamba || command -v mamba || command -v conda) ||
		die "micromamba is needed to download $2; install it (https://mamba.readthedocs.io) and run this again"
	rm -rf "$tools/conda/$1"
	# shellcheck disable=SC2086
	"$conda" create --yes --quiet --prefix "$tools/conda/$1" --override-channels --channel conda-forge $2
}

conda_programs() { # prefix name, packages, programs...
	local program
	conda_create "$1" "$2"
	for program in "${@:3}"; do
		link "$tools/conda/$1/bin/$program" "bin/$program"
	done
}

go_build() { # folder, package, output, extra linker flags
	# Leaving out debug information shortens the build.
	(cd "$here/$1" && CGO_ENABLED=0 GOWORK=off go build -buildvcs=false \
		-gcflags=all=-dwarf=false -ldflags "-s -w ${4:-}" -o "$tools/tmp/built" "$2")
	mv -f "$tools/tmp/built" "$tools/$3"
}

go_module() { # folder, module, field
	(cd "$here/$1" && export GOWORK=off && go mod download "$2" && go list -m -f "{{.$3}}" "$2")
}

install_controller() {
	local module=sigs.k8s.io/aws-load-balancer-controller/v3 source
	go_build controller $module bin/aws-load-balancer-controller
	source=$(go_module controller $module Dir)
	link "$source" controller-src
	link "$source/helm/aws-load-balancer-controller" chart
	link "$(go_module controller sigs.k8s.io/gateway-api Dir)/config/crd" gateway-api-crds
}

# It is downloaded from outside any module, since a go.mod can hold only one version of it.
install_chart_of_fixtures() {
	local module=sigs.k8s.io/aws-load-balancer-controller/v3@$FIXTURES_CONTROLLER report
	report=$(GOWORK=off go mod download -C "$tools/tmp" -json "$module") || die "cannot download $module: $report"
	[[ $report == *"\"$FIXTURES_CONTROLLER_SUM\""* ]] || die "$module does not have the checksum in tools/pins.sh"
	link "$(GOWORK=off go list -C "$tools/tmp" -m -f '{{.Dir}}' "$module")/helm/aws-load-balancer-controller" chart-of-fixtures
}

install_pulumi() {
	local version
	version=$(go_module . github.com/pulumi/pulumi/pkg/v3 Version)
	go_build . github.com/pulumi/pulumi/pkg/v3/cmd/pulumi bin/pulumi \
		"-X github.com/pulumi/pulumi/sdk/v3/go/common/version.Version=$version"
}

install_kubernetes_provider() {
	local module=github.com/pulumi/pulumi-kubernetes/provider/v4 source
	source=$(go_module kubernetes $module Dir)
	cat "$source/cmd/pulumi-resource-kubernetes/schema.json" >"$tools/tmp/schema.json"
	mv -f "$tools/tmp/schema.json" "$tools/bin/kubernetes-schema.json"
	stricter_provider "$source" "$tools/provider-src"
	cp "$here"/kubernetes/go.{mod,sum} "$tools/tmp/"
	go mod edit -replace "$module=$tools/provider-src" "$tools/tmp/go.mod"
	GOFLAGS="$(go env GOFLAGS) -modfile=$tools/tmp/go.mod" go_build kubernetes . bin/pulumi-resource-kubernetes
}

# stricter_provider copies the provider's module, and makes it create as 4.29 and later do: with a
# POST under the manager pulumi-kubernetes, unless the resource is a Patch or upsertExistingObjects is set.
stricter_provider() { # from, to
	local await=$2/pkg/await/await.go provider=$2/pkg/provider/provider.go
	rm -rf "$2"
	mkdir "$2"
	cp -R "$1/pkg" "$1/go.mod" "$2"
	chmod -R u+w "$2"
	sed -i.orig -e '/^func Creation/,/^func Read/{
		s/if c.ServerSideApply {/if c.ServerSideApply \&\& (Upsert || kinds.IsPatchResource(c.URN, c.Inputs.GetKind())) {/
		s/FieldManager: c.FieldManager,/FieldManager: "pulumi-kubernetes",/
	}' "$await"
	sed -i.orig -e 's/^\(.\)if skipUpdateUnreachable() {/\1await.Upsert = vars["kubernetes:config:upsertExistingObjects"] == "true" || '\
'os.Getenv("PULUMI_K8S_UPSERT_EXISTING_OBJECTS") == "true"; &/' "$provider"
	[[ $(diff "$await.orig" "$await" | grep -c '^>') == 2 && $(diff "$provider.orig" "$provider" | grep -c '^>') == 1 ]] ||
		die "the Kubernetes provider's source has changed; update stricter_provider"
	echo 'var Upsert bool' >>"$await"
}

install_terraform_tls() {
	conda_create terraform-tls "$CONDA_TERRAFORM_TLS"
	# The bridge takes the package's name from the file's name, and wants a regular file.
	cp "$(find "$tools/conda/terraform-tls" -type f -name 'terraform-provider-tls_v*')" "$tools/tmp/provider"
	mv -f "$tools/tmp/provider" "$tools/libexec/terraform-provider-tls"
}

install_terraform_aws() {
	conda_create terraform-aws "$CONDA_TERRAFORM_AWS"
	mkdir -p "$tools/libexec/aws"
	# A hard link is a regular file too, and saves copying more than a gigabyte.
	ln -f "$(find "$tools/conda/terraform-aws" -type f -name 'terraform-provider-aws_v*')" "$tools/libexec/aws/terraform-provider-aws"
}

# It keeps its file name, because Helm names its field manager after that.
install_helm_3() {
	conda_create helm-3 "$CONDA_HELM_3"
	mkdir -p "$tools/libexec/helm-3"
	link "$tools/conda/helm-3/bin/helm" libexec/helm-3/helm
}

install_iam_simulate() {
	rm -rf "$tools/iam-simulate"
	# shellcheck disable=SC2086
	PATH=$tools/bin:$PATH npm install --prefix "$tools/iam-simulate" --ignore-scripts --no-audit --no-fund --loglevel=error $NPM_IAM_SIMULATE
}

install_tls_provider() {
	go_build tls github.com/pulumi/pulumi-terraform-bridge/v3/dynamic libexec/terraform-bridge
	go_build tls . bin/pulumi-resource-tls
}

install_released_provider() { # name, version
	PULUMI_HOME=$tools/released PULUMI_SKIP_UPDATE_CHECK=true \
		"$tools/bin/pulumi" plugin install resource "$1" "$2" --exact
	link "$tools/released/plugins/resource-$1-v$2/pulumi-resource-$1" "bin/pulumi-resource-$1"
}

install_venv() {
	conda_create python "$CONDA_PYTHON"
	rm -f "$tools"/stamps/pip-*
	"$tools/conda/python/bin/python" -m venv --clear "$tools/venv"
}

pip_programs() { # packages, programs...
	local packages program
	read -ra packages <<<"$1"
	"$tools/venv/bin/python" -m pip install --quiet --disable-pip-version-check "${packages[@]}"
	for program in "${@:2}"; do
		link "$tools/venv/bin/$program" "bin/$program"
	done
}

install_cert_manager() {
	local source
	go_build certmanager . bin/cert-manager
	source=$(go_module certmanager github.com/cert-manager/cert-manager Dir)
	link "$source/deploy/crds" cert-manager-crds
}

# Groups. A step is: name, what its result depends on, the files that it makes, its installer.

group_cluster() {
	step control-plane "$CONDA_CLUSTER" "bin/etcd bin/kube-apiserver bin/kube-controller-manager bin/kubectl bin/helm" \
		conda_programs cluster "$CONDA_CLUSTER" etcd kube-apiserver kube-controller-manager kubectl helm
	step controller "$(sources controller)" "bin/aws-load-balancer-controller controller-src chart gateway-api-crds" install_controller
	step pulumi "$(sources .)" bin/pulumi install_pulumi
	step yaml-host "$(sources yaml)" bin/pulumi-language-yaml \
		go_build yaml github.com/pulumi/pulumi-yaml/cmd/pulumi-language-yaml bin/pulumi-language-yaml

	if [[ ${AWSLBC_RELEASED_PROVIDERS:-} == 1 ]]; then
		step kubernetes-provider "$RELEASED_KUBERNETES" bin/pulumi-resource-kubernetes \
			install_released_provider kubernetes "$RELEASED_KUBERNETES"
		step tls-provider "$RELEASED_TLS" bin/pulumi-resource-tls install_released_provider tls "$RELEASED_TLS"
	else
		step kubernetes-provider "$(sources kubernetes) posts" "bin/pulumi-resource-kubernetes bin/kubernetes-schema.json" \
			install_kubernetes_provider
		step terraform-tls "$CONDA_TERRAFORM_TLS" libexec/terraform-provider-tls install_terraform_tls
		step tls-provider "$(sources tls)" "bin/pulumi-resource-tls libexec/terraform-bridge" install_tls_provider
	fi
}

languages() {
	step node "$CONDA_NODE" "bin/node bin/npm bin/npx" conda_programs node "$CONDA_NODE" node npm npx
	step python "$CONDA_PYTHON" venv/bin/python install_venv
}

group_moto() {
	group_cluster
	languages
	step pip-test "$PIP_TEST" bin/moto_server pip_programs "$PIP_TEST" moto_server
}

group_test() {
	group_moto
	step chart-of-fixtures "$FIXTURES_CONTROLLER $FIXTURES_CONTROLLER_SUM" chart-of-fixtures install_chart_of_fixtures
	step cert-manager "$(sources certmanager)" "bin/cert-manager cert-manager-crds" install_cert_manager
	step helm-3 "$CONDA_HELM_3" libexec/helm-3/helm install_helm_3
	step iam-simulate "$NPM_IAM_SIMULATE" iam-simulate/node_modules install_iam_simulate
	step terraform-aws "$CONDA_TERRAFORM_AWS" libexec/aws/terraform-provider-aws install_terraform_aws
	# Otherwise the bridge came with the tls provider.
	if [[ ${AWSLBC_RELEASED_PROVIDERS:-} == 1 ]]; then
		step terraform-bridge "$(sources tls)" libexec/terraform-bridge \
			go_build tls github.com/pulumi/pulumi-terraform-bridge/v3/dynamic libexec/terraform-bridge
	fi
}

group_lint() {
	languages
	step linters "$CONDA_LINT" "bin/golangci-lint bin/actionlint" conda_programs lint "$CONDA_LINT" golangci-lint actionlint
	step pip-lint "$PIP_LINT" "bin/ruff bin/mypy" pip_programs "$PIP_LINT" ruff mypy
}

print_env() {
	# shellcheck disable=SC2016
	printf 'export PATH=%q:%q:"$PATH"\n' "${here%/*}/bin" "$tools/bin"
	printf 'export %s=%q\n' \
		AWSLBC_TOOLS "$tools" \
		PULUMI_SKIP_UPDATE_CHECK true \
		PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION true
}

for argument in "${@:-cluster}"; do
	case $argument in
	cluster | moto | test | lint) "group_$argument" ;;
	env) print_env ;;
	-h | --help) usage ;;
	*)
		usage >&2
		die "\"$argument\" is not a group of tools"
		;;
	esac
done
