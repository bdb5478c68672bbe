#!/bin/bash
# SPDX-License-Identifier: MIT
# Records spikes.c; picks.mjs looks for its causes from the chart, and prints TAP.
# shellcheck source=tests/lib/tap.sh
. "${top_srcdir:?}/tests/lib/tap.sh"
# shellcheck source=tests/tools/report/scenes.bash
. "$top_srcdir/tests/tools/report/scenes.bash"
have node "${CHROMIUM:-chromium}" || tap_done
need_preload
cd "$tmp" || exit

"$heaptally" run -q -o spikes.htr -O seed=1,budget=off,sample-bytes=64K -- \
	"$top_builddir/tests/tools/report/spikes"
"$heaptally" report spikes.htr -o spikes.html
need_charts spikes.html
"$heaptally" report --raw spikes.htr -o raw.html
"$heaptally" run -q -o sparse.htr -O seed=1,budget=off,sample-bytes=32M -- \
	"$top_builddir/tests/tools/report/spikes"
"$heaptally" report sparse.htr -o sparse.html
scene tides tides sample-bytes=256K
gzip -dc "$top_srcdir/tests/export/read/version-1.htr.gz" >old.htr
"$heaptally" report old.htr -o old.html 2>/dev/null
echo '<!DOCTYPE html><title>elsewhere</title>' >elsewhere.html

TMPDIR=$tmp node "$top_srcdir/tests/tools/report/picks.mjs"
