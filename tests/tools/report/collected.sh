#!/bin/bash
# SPDX-License-Identifier: MIT
# Makes reports of a collected heap; collected.mjs checks them in Chromium.
# shellcheck source=tests/lib/tap.sh
. "${top_srcdir:?}/tests/lib/tap.sh"
have node "${CHROMIUM:-chromium}" || tap_done
cd "$tmp" || exit

for name in fair skewed; do
	"${top_builddir:?}/tests/tools/profile/collected" "record=$tmp/$name.htr,sample-bytes=on,seed=1,budget=off" "$name"
	"$top_builddir/heaptally" report "$name.htr" -o "$name.html"
done
"$top_builddir/heaptally" report fair.htr skewed.htr -o both.html

TMPDIR=$tmp node "$top_srcdir/tests/tools/report/collected.mjs"
