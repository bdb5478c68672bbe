#!/bin/bash
# SPDX-License-Identifier: MIT
# Records families of processes; processes.mjs reads their reports, and prints TAP.
# shellcheck source=tests/lib/tap.sh
. "${top_srcdir:?}/tests/lib/tap.sh"
# shellcheck source=tests/tools/report/scenes.bash
. "$top_srcdir/tests/tools/report/scenes.bash"
have node "${CHROMIUM:-chromium}" || tap_done
need_preload
cd "$tmp" || exit

mkdir hungry sparse crowd
"$heaptally" run -q --children -O seed=1 -o hungry/a.htr -- \
	"$top_builddir/tests/tools/tree/family" hungry >hungry.pid
"$heaptally" report hungry -o hungry.html
need_charts hungry.html
"$heaptally" pack hungry -o hungry.htp >/dev/null 2>&1
"$heaptally" report hungry.htp -o packed.html
"$heaptally" report hungry/a.[0-9]*.htr -o orphans.html

"$heaptally" run -q --children -O seed=1,budget=off,sample-bytes=4M -o sparse/a.htr -- \
	"$top_builddir/tests/tools/tree/family" plain
"$heaptally" report sparse -o sparse.html

for i in {1..24}; do
	record "crowd/<b>$i" known "name=<img/src=x></script>,sample-bytes=all"
done
"$heaptally" report crowd -o crowd.html

TMPDIR=$tmp node "$top_srcdir/tests/tools/report/processes.mjs" "$(<hungry.pid)"
