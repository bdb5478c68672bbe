# shellcheck shell=bash
# TAP for test scripts. Source it, make checks, and end with tap_done.
# $tmp is a private folder that goes at exit, as do processes given to reap.

: "${top_srcdir:?run this through make check}" "${top_builddir:?}"
export LC_ALL=C
tap_count=0
tap_failed=0
tap_pids=()
tmp=$(mktemp -d)

tap_cleanup() {
	if ((${#tap_pids[@]})); then
		kill -KILL "${tap_pids[@]}" 2>/dev/null
		wait "${tap_pids[@]}" 2>/dev/null
	fi
	rm -rf "$tmp"
}
trap tap_cleanup EXIT

# reap PID: end this child of ours at exit.
reap() { tap_pids+=("$1"); }

diag() { printf '%s\n' "$@" | sed 's/^/# /'; }

# ok NAME COMMAND...: passes if the command does.
ok() {
	local name=$1
	shift
	tap_count=$((tap_count + 1))
	if "$@" >"$tmp/.ok" 2>&1; then
		echo "ok $tap_count - $name"
		return 0
	fi
	echo "not ok $tap_count - $name"
	tap_failed=1
	diag "$*" "$(tail -n 40 "$tmp/.ok")"
	return 1
}

# is NAME GOT WANT. Two commands that both print nothing have shown nothing, so
# an empty WANT fails. To expect that, use none.
is() { ok "$1" tap_same "$2" "$3"; }
tap_same() { [[ -n $2 && $1 == "$2" ]]; }

# none NAME GOT: passes if GOT is empty.
none() { ok "$1" test -z "$2"; }

# like NAME GOT EXTENDED-REGEX: passes if a line matches.
like() { ok "$1" tap_matches "$3" <<<"$2" || diag "$2"; }
tap_matches() { [[ -n $1 ]] && grep -Eq -- "$1"; }

skip() {
	tap_count=$((tap_count + 1))
	echo "ok $tap_count # SKIP $*"
}

# have PROGRAM...: skips, in the words that CI refuses, if one is absent.
have() {
	local program
	for program; do
		command -v "$program" >/dev/null && continue
		skip "not installed: $program"
		return 1
	done
}

# await COMMAND...: retries for up to a minute, for what happens elsewhere.
await() {
	local deadline=$((SECONDS + 60))
	until "$@"; do
		((SECONDS < deadline)) || return 1
		sleep 0.05
	done
}

tap_done() {
	echo "1..$tap_count"
	exit "$tap_failed"
}
