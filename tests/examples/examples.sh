#!/bin/bash
# SPDX-License-Identifier: MIT
# Runs each example, and checks what it prints.
# shellcheck source=tests/lib/tap.sh
. "${top_srcdir:?}/tests/lib/tap.sh"

# run PROGRAM ARG...: sets out and status.
run() {
	out=$("$top_builddir/examples/$1" "${@:2}" 2>&1)
	status=$?
}

run start
is "start succeeds" "$status" 0
like "start shows 40 of 100 blocks" "$out" \
	'^purpose +blocks +objects +40 +40 +60 +20 +40 +4096$'

run callback
is "callback succeeds" "$status" 0
is "callback evicts over budget, and its gauge is current" \
	"$(awk '$3 > 65536 && $3 == 64 * $6 { printf "%s", $2 }' <<<"$out")" \
	1:2:3:

if [[ -x $top_builddir/examples/sqlite ]]; then
	run sqlite
	is "sqlite succeeds" "$status" 0
	like "sqlite shows its own purpose" "$out" 'heap +migration +[1-9]'
else
	skip "not installed: libsqlite3-dev"
fi

run collector/collector -t 3 -n 20000 -O interval=10ms
is "collector succeeds" "$status" 0
like "collector collects" "$out" '^# [1-9][0-9]* collections; all data intact'
like "collector shows survivors" "$out" '^purpose +blocks +old-objects +[1-9]'

# The columns up to "removed": the peak depends on when samples fall.
counts() {
	run collector/collector -t 1 -n 10000 -O interval=off -s "$1"
	awk '$1 == "purpose" { print $3, $4, $6, $7 }' <<<"$out"
}
is "a seed repeats" "$(counts 7)" "$(counts 7)"
ok "another seed differs" test "$(counts 7)" != "$(counts 8)"

# With heaptally off, by each switch, it does the same work and prints only that.
run collector/collector -t 1 -n 20000
verdict=${out##*$'\n'}
run collector/collector -t 1 -n 20000 -x
is "collector -x runs on htally_off()" "$status $out" "0 $verdict"
run collector/disabled -t 1 -n 20000 -O "record=$tmp/never.htr"
is "and it runs with HTALLY_DISABLE" "$status $out" "0 $verdict"
ok "which records nothing" test ! -e "$tmp/never.htr"
none "and has no reference to the library" \
	"$(nm -g "$top_builddir/examples/collector/disabled" | grep -E ' (htally|urcu)_')"

cd "$tmp" || exit
run collector/collector -n 100 -O log-file=-
like "log-file=- is standard output, as in MPL" "$out" '^block-allocator\('
like "which stays open" "$out" '^# [0-9]+ collections'
ok "and no file" test ! -e ./-

run collector/collector -t 2 -n 10000 -O "record=$tmp/tenants.htr,sample-bytes=16K"
is "each tenant's samples have its label" \
	"$("$top_builddir/heaptally" profile --profile=allocated --by=label "$tmp/tenants.htr" 2>&1 |
		grep -o 'tenant-[0-9]' | sort | xargs)" 'tenant-0 tenant-1'
run collector/collector -m 1
like "a full heap is explained" "$out" '^collector: the heap is full'
is "and fails" "$status" 1
run collector/collector -t 0
like "a bad number is explained" "$status $out" '^2 collector: -t 0: not a'

tap_done
