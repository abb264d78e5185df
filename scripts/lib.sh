# Shared by the scripts in this folder, which source it.
# shellcheck shell=bash disable=SC2034

set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
tools=${AWSLBC_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/awslbc-tools}
[[ $tools == /* ]] || tools=$PWD/$tools
module=github.com/pulumiawslbc/pulumi-awslbc
npm_package=@pulumiawslbc/pulumi-awslbc
schema_version=$(sed -n 's/^  "version": "\(.*\)",$/\1/p' "$root/schema.json")

export CGO_ENABLED=0

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

say() {
	echo "==> $*" >&2
}

die() {
	echo "${0##*/}: $*" >&2
	exit 1
}

# sources DIR lists the files under DIR, without what package managers leave there.
sources() {
	(cd "$1" && find . \( -name node_modules -o -name venv -o -name bin -o -name build \
		-o -name __pycache__ -o -name '*.egg-info' \) -prune -o -type f -print | LC_ALL=C sort)
}

# copy_sources FROM TO
copy_sources() {
	mkdir -p "$2"
	sources "$1" | tar -C "$1" -cf - -T - | tar -C "$2" -xf -
}

# fingerprint PATH... hashes the contents of files and folders, wherever they lie.
fingerprint() {
	local path file
	for path; do
		if [[ -d $path ]]; then
			sources "$path" | while IFS= read -r file; do echo "$file" && cat "$path/$file"; done
		else
			cat "$path"
		fi
	done | git hash-object --stdin
}

# cached DIR KEY COMMAND... runs COMMAND in an empty DIR, unless it last succeeded there for KEY.
cached() {
	local dir=$1 key=$2
	shift 2
	if [[ -f $dir/.fingerprint && $(<"$dir/.fingerprint") == "$key" ]]; then
		return
	fi
	rm -rf "$dir"
	mkdir -p "$dir"
	(
		cd "$dir"
		"$@" >&2
	)
	echo "$key" >"$dir/.fingerprint"
}

# make_venv DIR prefers the Python that tools/setup.sh installs: Debian's own cannot make one.
make_venv() {
	local python=$tools/venv/bin/python
	[[ -x $python ]] || python=python3
	"$python" -m venv "$1"
}

# pip_install WHEEL [PACKAGE...] installs the SDK in a new venv in the current folder.
pip_install() {
	make_venv venv
	venv/bin/pip install --quiet --disable-pip-version-check "$@"
}

# pack_sdks sets tarball and wheel to the packages of the working tree's SDKs.
pack_sdks() {
	"$root/scripts/pack-sdks.sh" "$scratch/packages"
	tarball=$(echo "$scratch"/packages/*.tgz)
	wheel=$(echo "$scratch"/packages/*.whl)
}

# npm_install TARBALL [PACKAGE...] installs the current folder's packages, with the SDK taken from
# TARBALL in place of a release.
npm_install() {
	cp "$1" sdk.tgz
	shift
	npm pkg set "dependencies.$npm_package=file:sdk.tgz"
	npm install --no-audit --no-fund --loglevel=error "$@"
}

# tool_goflags prints the flags that tools/setup.sh compiles the Pulumi CLI with. The generator
# shares most of its packages with the CLI, and with these flags shares their build cache too.
tool_goflags() {
	echo "$(go env GOFLAGS) -gcflags=all=-dwarf=false"
}
