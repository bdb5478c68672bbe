#!/bin/bash
# SPDX-License-Identifier: MIT
# A pack may come through a pipe, also where text could come instead.
# shellcheck source=tests/tools/pack/pack.bash
. "${top_srcdir:?}/tests/tools/pack/pack.bash"

record r.htr keep=20
must "$top_builddir/tests/tools/pages/host" once "record=$tmp/census.htr"
pack r.htr -o r
pack census.htr -o census
pack r census -o both

# printed ARGUMENT...: the status and the output, which names no file.
printed() {
	run "$@"
	echo "$status $out"
}
# alike PACK ARGUMENT...: the pack comes last, in each of the ways.
alike() {
	local wanted
	wanted=$(printed "${@:2}" "$1")
	like "${*:2}: of a file" "$wanted" '^0 .'
	is "${*:2}: of a pipe" "$(printed "${@:2}" <(cat "$1"))" "$wanted"
	is "${*:2}: of -" "$(printed "${@:2}" - < <(cat "$1"))" "$wanted"
	is "${*:2}: of - as a file" "$(printed "${@:2}" - <"$1")" "$wanted"
}
alike r cat
alike r diff --all r.htr
alike census pages --json
alike both export --format=folded

wanted=$(printed cat r)
is "its first bytes may come one by one" "$(printed cat - < <(
	for i in {1..9}; do
		tail -c "+$i" r | head -c 1
		sleep 0.02
	done
	tail -c +10 r
))" "$wanted"
id=$("$heaptally" cat both 2>&1 | sed -En 's/.*both:([0-9]+) .*/\1/p' | head -n 1)
is "a member can be named" \
	"$(printed cat "/dev/stdin:$id" < <(cat both))" "$(printed cat "both:$id")"
ok "it can be packed again" cmp both <("$heaptally" pack - -o - < <(cat both) 2>/dev/null)

run cat - < <(head -c 100 r)
failed "a cut one" 1 "-: the pack is cut short"
run cat - < <(printf heapp)
failed "less than the magic" 1 "standard input has no pack in it"
run cat <(cat r.htr)
failed "a recording" 1 "no pack comes through it"
mkfifo unwritten
run cat unwritten
failed "a pipe with no writer" 1 "no pack comes through it"
run cat - < <(cat r /dev/zero)
failed "one with no end" 1 "over the limit of 256 MiB for a pipe"
tap_done
