# shellcheck shell=bash disable=SC2154
# How setup.sh runs an installer: only when it is out of date, and one at a time. Written for the
# bash 3.2 that macOS ships, which has no flock either.

say() { printf 'setup: %s\n' "$*" >&2; }

die() {
	say "$*"
	exit 1
}

# sources prints a checksum of the Go module in the given folder.
sources() {
	local LC_ALL=C
	(shopt -s nullglob && cat "$here/$1"/go.{mod,sum} "$here/$1"/*.go) | cksum
}

# link points $tools/$2 at $1.
link() {
	[[ -e $1 ]] || die "$1 was not installed"
	if [[ -d $1 ]]; then
		ln -sfn "$1" "$tools/$2"
	else
		ln -s "$1" "$tools/tmp/link"
		mv -f "$tools/tmp/link" "$tools/$2"
	fi
}

is_current() { # name, fingerprint, files
	local file
	[[ -f $tools/stamps/$1 && $(<"$tools/stamps/$1") == "$2" ]] || return 1
	for file in $3; do
		[[ -e $tools/$file ]] || return 1
	done
}

# The lock is a symbolic link to its owner's process ID, which is made and named in one step.
lock() {
	local owner announced=
	until ln -sn $$ "$tools/lock" 2>/dev/null; do
		[[ -w $tools ]] || die "cannot write to $tools; set AWSLBC_TOOLS to another folder"
		owner=$(readlink "$tools/lock") || continue
		if ! kill -0 "$owner" 2>/dev/null; then
			[[ $(readlink "$tools/lock") != "$owner" ]] || rm -f "$tools/lock"
			continue
		fi
		[[ $announced ]] || say "waiting for another set-up (process $owner)"
		announced=1
		sleep 1
	done
	trap unlock EXIT
}

unlock() {
	trap - EXIT
	rm -f "$tools/lock"
}

# heartbeat shows that a quiet build is alive, for as long as this script holds the lock.
heartbeat() {
	local seconds=0
	while sleep 1 && kill -0 $$ 2>/dev/null && [[ $(readlink "$tools/lock") == "$$" ]]; do
		((++seconds % 30)) || say "$1: still working after ${seconds}s"
	done
}

step() { # name, fingerprint, files, installer...
	is_current "$@" && return
	command -v go >/dev/null || die "Go is needed; install it (https://go.dev/dl) and run this again"
	mkdir -p "$tools"/{bin,libexec,conda,stamps}
	lock
	if ! is_current "$@"; then
		local started=$SECONDS ticker
		say "$1: installing into $tools"
		rm -rf "$tools/tmp" "$tools/stamps/$1"
		mkdir "$tools/tmp"
		heartbeat "$1" &
		ticker=$!
		disown $ticker
		"${@:4}" >&2
		kill $ticker 2>/dev/null || true
		printf '%s\n' "$2" >"$tools/stamps/$1"
		say "$1: done in $((SECONDS - started))s"
	fi
	unlock
}
