# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Stand-ins for programs, so that the scripts' tests change no real machine.

# shellcheck source=tests/lib/tap.sh
. "${top_srcdir:?run this through make check}/tests/lib/tap.sh"

# mock NAME BODY: it logs its arguments in $tmp/calls, then runs BODY.
mock() {
	printf '#!%s\ntmp=%q\necho "%s $*" >>%q\n%s\n' "$BASH" "$tmp" "$1" \
		"$tmp/calls" "${2-}" >"$tmp/bin/$1"
	chmod +x "$tmp/bin/$1"
}

# run COMMAND...: with only the stand-ins and plain utilities on its PATH.
# shellcheck disable=SC2034 # the tests read these
run() {
	: >"$tmp/calls"
	out=$(PATH=$tmp/bin "$@" 2>&1)
	status=$?
	calls=$(<"$tmp/calls")
}

mkdir "$tmp/bin"
for utility in bash cat chmod dirname flock grep mkdir mv nproc realpath rm sed; do
	ln -s "$(command -v "$utility")" "$tmp/bin"
done
