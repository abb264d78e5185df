#!/usr/bin/env bash
# Usage: pack-sdks.sh OUT [SDK]
# Builds the npm tarball and the wheel from SDK (default: sdk/), and puts them in OUT.

source "$(dirname "$0")/lib.sh"

[[ $# -ge 1 ]] || die "usage: pack-sdks.sh OUT [SDK]"
out=$1
sdk=$(cd "${2:-$root/sdk}" && pwd)

pack_nodejs() {
	say "Building the npm package"
	copy_sources "$sdk/nodejs" "$scratch/nodejs"
	(
		cd "$scratch/nodejs"
		npm install --no-audit --no-fund --loglevel=error
		npm run --silent build
		# The compiled code reads its version from a package.json beside it, so bin/ is the package.
		cp package.json README.md "$root/LICENSE" bin/
	)
	npm pack --silent "$scratch/nodejs/bin"
}

pack_python() {
	say "Building the wheel"
	copy_sources "$sdk/python" "$scratch/python"
	cp "$root/LICENSE" "$scratch/python/"
	make_venv "$scratch/venv"
	"$scratch/venv/bin/pip" wheel --quiet --disable-pip-version-check --no-deps "$scratch/python"
}

# Packing is not reproducible, and whatever installs a package is cached by that package's bytes.
cache=$tools/sdk-packages
cached "$cache/nodejs" "$(fingerprint "$sdk/nodejs" "$0")" pack_nodejs
cached "$cache/python" "$(fingerprint "$sdk/python" "$0")" pack_python

mkdir -p "$out"
cp "$cache"/nodejs/*.tgz "$cache"/python/*.whl "$out/"
