#!/usr/bin/env bash
# Replaces dist/ with a release: the plugin's archives, the npm tarball, the wheel and checksums.
#   VERSION    defaults to the schema's
#   PLATFORMS  a list of os-arch pairs, or "host"; defaults to all six

source "$(dirname "$0")/lib.sh"

version=${VERSION:-$schema_version}
version=${version#v}
[[ $version =~ ^[0-9]+\.[0-9]+\.[0-9]+(-(alpha|beta|rc)\.[0-9]+)?$ ]] ||
	die "VERSION is \"$version\"; give one that Go, npm and pip all accept, such as 1.2.3 or 1.2.3-rc.1"

platforms=${PLATFORMS:-linux-amd64 linux-arm64 darwin-amd64 darwin-arm64 windows-amd64 windows-arm64}
trimpath=true
if [[ $platforms == host ]]; then
	platforms=$(go env GOHOSTOS)-$(go env GOHOSTARCH)
	# This archive is for tests, and -trimpath would compile every dependency a second time.
	trimpath=false
fi

stage=$scratch/dist
plugin=pulumi-resource-awslbc

archive() {
	local os=${1%-*} arch=${1#*-} dir=$scratch/$1
	say "Building the plugin for $1"
	mkdir -p "$dir"
	GOOS=$os GOARCH=$arch go build -C "$root" -trimpath="$trimpath" -o "$dir/" \
		-ldflags "-s -w -X $module/provider/internal/plugin/version.stamped=$version" "./provider/cmd/$plugin"
	cp "$root/LICENSE" "$dir/"
	(cd "$dir" && tar -czf "$stage/$plugin-v$version-$1.tar.gz" -- *)
}

sha256() {
	if command -v sha256sum >/dev/null; then sha256sum "$@"; else shasum -a 256 "$@"; fi
}

sdk=$root/sdk
if [[ $version != "$schema_version" ]]; then
	say "Generating the SDKs for $version"
	"$root/scripts/codegen.sh" -sdk-dir "$scratch" -version "$version"
	sdk=$scratch/sdk
fi
"$root/scripts/pack-sdks.sh" "$stage" "$sdk"
for platform in $platforms; do
	archive "$platform"
done
(cd "$stage" && sha256 -- *) >"$scratch/checksums.txt"
mv "$scratch/checksums.txt" "$stage/"

rm -rf "$root/dist"
mv "$stage" "$root/dist"
say "Wrote version $version to dist/"
