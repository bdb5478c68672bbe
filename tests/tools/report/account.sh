#!/bin/bash
# SPDX-License-Identifier: MIT
# Makes a report of a program that maps memory; account.mjs checks it in Chromium.
# shellcheck source=tests/lib/tap.sh
. "${top_srcdir:?}/tests/lib/tap.sh"
# shellcheck source=tests/tools/report/scenes.bash
. "$top_srcdir/tests/tools/report/scenes.bash"
have node "${CHROMIUM:-chromium}" || tap_done
need_preload
cd "$tmp" || exit

"$heaptally" run -q -o mapped.htr -- "$top_builddir/tests/tools/account/mapper" anonymous </dev/null >/dev/null
"$heaptally" report mapped.htr -o mapped.html
scene bare bare

TMPDIR=$tmp node "$top_srcdir/tests/tools/report/account.mjs"
