#!/bin/bash
# SPDX-License-Identifier: MIT
# Records pinner.c; pins.mjs looks at its page map, and prints TAP.
# shellcheck source=tests/lib/tap.sh
. "${top_srcdir:?}/tests/lib/tap.sh"
# shellcheck source=tests/tools/report/scenes.bash
. "$top_srcdir/tests/tools/report/scenes.bash"
have node "${CHROMIUM:-chromium}" || tap_done
need_preload
cd "$tmp" || exit

"$heaptally" run -q -o pins.htr -- "$top_builddir/tests/tools/pages/pinner" exit >truth
"$heaptally" report pins.htr -o pins.html
need_charts pins.html
"$heaptally" run -q -o small.htr -- "$top_builddir/tests/tools/pages/pinner" hot
"$heaptally" report small.htr -o small.html

TMPDIR=$tmp node "$top_srcdir/tests/tools/report/pins.mjs"
