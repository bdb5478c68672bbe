#!/bin/bash
# SPDX-License-Identifier: MIT
# Makes reports of known runs; controls.mjs works their controls, and prints TAP.
# shellcheck source=tests/lib/tap.sh
. "${top_srcdir:?}/tests/lib/tap.sh"
# shellcheck source=tests/tools/report/scenes.bash
. "$top_srcdir/tests/tools/report/scenes.bash"
have node "${CHROMIUM:-chromium}" || tap_done
cd "$tmp" || exit

for name in known hostile large tower taper tenants; do
	scene "$name" "$name" sample-bytes=all
done
need_charts known.html
echo '<!DOCTYPE html><title>elsewhere</title>' >elsewhere.html

TMPDIR=$tmp node "$top_srcdir/tests/tools/report/controls.mjs"
