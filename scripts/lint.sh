#!/usr/bin/env bash
# Usage: lint.sh [go|node|python|workflows|versions]...
# Lints the hand-written code and compiles the generated SDKs. By default it does all parts.

source "$(dirname "$0")/lib.sh"
cd "$root"

# handwritten PATTERN... lists the matching files outside sdk/, committed or not.
handwritten() {
	local file
	# Not with ':!sdk/': beside a pattern that names a folder, git would then list nothing.
	git ls-files --cached --others --exclude-standard -- "$@" | while IFS= read -r file; do
		if [[ -f $file && $file != sdk/* ]]; then echo "$file"; fi
	done
}

lint_go_module() (
	cd "$1"
	go vet ./...
	golangci-lint run ./...
)

lint_go() {
	local unformatted file dir
	unformatted=$(handwritten '*.go' | xargs gofmt -l)
	[[ -z $unformatted ]] || die "run gofmt -w on:" $'\n'"$unformatted"

	# examples/go compiles the Go SDK.
	for file in $(handwritten '*go.mod'); do
		dir=$(dirname "$file")
		[[ -n $(handwritten "$dir/*.go") ]] || continue
		say "Linting the Go module in $dir"
		case $dir in
		tools) GOFLAGS=$(tool_goflags) lint_go_module "$dir" ;;
		# These are a few lines around a whole provider, which takes ten minutes to type-check.
		# They get the linters that need no types, and tools/setup.sh compiles them.
		tools/*) (cd "$dir" && golangci-lint run --fast-only ./...) ;;
		*) lint_go_module "$dir" ;;
		esac
	done
}

install_node_linters() {
	say "Installing the linters and the packages that the programs import"
	cp "$root/examples/eks/typescript/package.json" .
	npm_install "$1" @pulumi/tls@5.6.1 @pulumi/policy@1.21.0 eslint@10.17.0 @eslint/js@10.0.1 typescript-eslint@8.77.0
}

# The programs are checked in a copy, beside their packages, to keep node_modules out of the checkout.
lint_node() {
	local dir=$tools/lint-node
	pack_sdks
	cached "$dir" "$(fingerprint "$tarball" examples/eks/typescript/package.json scripts/lint.sh)" install_node_linters "$tarball"

	say "Linting TypeScript and JavaScript"
	rm -rf "$dir/src"
	mkdir "$dir/src"
	handwritten '*.ts' '*.js' '*.mjs' '*tsconfig.json' | tar -cf - -T - | tar -C "$dir/src" -xf -
	(
		cd "$dir/src"
		../node_modules/.bin/tsc --project .
		../node_modules/.bin/eslint --max-warnings 0 .
	)
}

lint_python() {
	local dir=$tools/lint-python requirements=examples/eks/python/requirements.txt file
	pack_sdks
	cached "$dir" "$(fingerprint "$wheel" "$requirements")" pip_install "$wheel" --no-compile --requirement "$root/$requirements"

	say "Linting Python"
	"$dir/venv/bin/python" -c 'import pulumi_awslbc'
	handwritten '*.py' | xargs ruff check
	handwritten '*.py' | xargs ruff format --check
	# One at a time: they are separate programs, and their module names may clash.
	for file in $(handwritten '*.py'); do
		mypy --python-executable "$dir/venv/bin/python" --cache-dir "$dir/cache" "$file"
	done
}

lint_workflows() {
	say "Linting the workflows"
	actionlint
}

lint_versions() {
	local stale
	say "Checking that install commands name version $schema_version"
	stale=$(git grep --untracked -nE 'awslbc.*[-@/ ]v?[0-9]+\.[0-9]+\.[0-9]+' -- '*.md' examples ':!CHANGELOG.md' |
		grep -E 'releases/download|plugin install|awslbc[^ ]*[@ ]v[0-9]' | grep -vF "$schema_version" || true)
	[[ -z $stale ]] || die "these name another version:" $'\n'"$stale"
}

[[ $# -gt 0 ]] || set -- versions workflows python node go
for part; do
	declare -F "lint_$part" >/dev/null || die "usage: lint.sh [go|node|python|workflows|versions]..."
	"lint_$part"
done
