#!/bin/bash
# SPDX-License-Identifier: MIT
# Of three functions, the one that leaks is the one that is shown.
# shellcheck source=tests/hosts/lua/lua.bash
. "${top_srcdir:?run this through make check}/tests/hosts/lua/lua.bash"

leak=$(place leak.lua 'the leak')
lua "" leak.lua
like "the summary's first holder" "$(grep -A2 '^Top holders' <<<"$err")" \
	" remember +$leak "

run report r.htr -o r.html
is "a report is written" "$status" 0
if have node "${CHROMIUM:-chromium}"; then
	try env TMPDIR="$tmp" node "$top_srcdir/tests/hosts/lua/finding.mjs" r.html
	is "the first function that the report names" \
		"$(grep -Eo 'parse|remember|render' <<<"$out" | head -n 1)" remember ||
		diag "$out" "$err"
fi

if have_pprof; then
	run export --format=pprof -o r.pb.gz r.htr
	pprof -top -lines r.pb.gz
	like "pprof's first line" "$(grep -A1 ' flat%' <<<"$out")" \
		" [5-9][0-9]\.[0-9]+% .* remember $leak\$"
fi
tap_done
