#!/bin/bash
# SPDX-License-Identifier: MIT
# Runs the README's report example as written; readme.mjs opens what it makes.
# shellcheck source=tests/lib/tap.sh
. "${top_srcdir:?}/tests/lib/tap.sh"
# shellcheck source=tests/docs/manual.bash
. "$top_srcdir/tests/docs/manual.bash"
# shellcheck source=tests/tools/report/scenes.bash
. "$top_srcdir/tests/tools/report/scenes.bash"
have node python3 "${CHROMIUM:-chromium}" || tap_done

blocks "$top_srcdir" "$tmp/blocks"
example=$(grep -l '^heaptally report ' "$tmp"/blocks/README.md/*.sh | head -n 1)
mkdir "$tmp/empty"
cd "$tmp/empty" || exit
if ! PATH=${heaptally%/*}:$PATH bash -e "${example:?}" >"$tmp/said" 2>&1; then
	ok "the README's example runs" false
	diag "$(cat "$tmp/said")"
	tap_done
fi
reports=(*.html)
need_charts "${reports[0]}"

TMPDIR=$tmp node "$top_srcdir/tests/tools/report/readme.mjs" "${reports[0]%.html}" ./*.htr
