#!/usr/bin/env bash
# Usage: prepare-examples.sh DIR
# Lays out the four examples in DIR, with the SDKs installed as a user installs them. Each can then
# be run, with no network, by DIR/<language>/driver, which tests/drivers/main.go describes.

source "$(dirname "$0")/lib.sh"

[[ $# -eq 1 ]] || die "usage: prepare-examples.sh DIR"
case $1 in
/*) dir=$1 ;;
*) dir=$PWD/$1 ;;
esac
mkdir -p "$dir"
# Each language's folder is emptied first, which in examples/ would delete the sources.
if [[ $(cd "$dir" && pwd -P)/ == "$(cd "$root" && pwd -P)"/* ]]; then
	die "$1 is inside the checkout; name a folder outside it"
fi

kubernetes_version=4.34.2

prepare_typescript() {
	# The end-to-end tests run other programs from this folder, which use the two providers, and a policy pack.
	npm_install "$tarball" "@pulumi/kubernetes@$kubernetes_version" @pulumi/tls@5.6.1 @pulumi/policy@1.21.0
}

prepare_python() {
	# The SDK's tests pass it the metadata of a Kubernetes object.
	pip_install "$wheel" "pulumi-kubernetes==$kubernetes_version"
}

# The Go SDK is fetched from a git repository that holds the working tree's sdk/. It is asked for by
# commit, since the module cache would keep the first contents that it saw under a tag.
prepare_go() {
	local repository=$scratch/repository
	copy_sources "$root/sdk" "$repository/sdk"
	git -C "$repository" init --quiet
	git -C "$repository" add --all
	git -C "$repository" -c user.name=tests -c user.email=tests@example.com -c commit.gpgSign=false \
		commit --quiet --no-verify --message "Add the SDKs"

	export GOPRIVATE=$module GIT_CONFIG_COUNT=1
	export GIT_CONFIG_KEY_0="url.file://$repository.insteadOf" GIT_CONFIG_VALUE_0="https://$module"
	go mod edit -dropreplace "$module/sdk" -droprequire "$module/sdk"
	go get "$module/sdk@$(git -C "$repository" rev-parse HEAD)"
	go build -o program .
}

prepare_yaml() {
	:
}

install_example() {
	say "Preparing the $1 example"
	copy_sources "$root/examples/$1" .
	"prepare_$1"
}

# lay_out LANGUAGE [SDK]
lay_out() {
	local language=$1
	shift
	cached "$dir/$language" "$(fingerprint "$root/examples/$language" "$0" "$@")" install_example "$language"
	# A driver that is running cannot be overwritten, but it can be unlinked.
	rm -f "$dir/$language/driver"
	cp "$dir/.driver" "$dir/$language/driver"
}

pack_sdks
go build -C "$root/tests/drivers" -o "$dir/.driver" .

lay_out typescript "$tarball"
lay_out python "$wheel"
lay_out go "$root/sdk"
lay_out yaml
