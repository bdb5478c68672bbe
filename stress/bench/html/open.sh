#!/bin/bash
# SPDX-License-Identifier: MIT
# A report with a stack of 3,000 frames and 100,000 pages, in headless Chromium
# without a GPU. These are wall times, from the request until the page is painted.
# shellcheck source=stress/bench/bench.sh
. "${top_srcdir:?}/stress/bench/bench.sh"
# shellcheck source=tests/tools/report/scenes.bash
. "$top_srcdir/tests/tools/report/scenes.bash"
what='3,000 frames, 100,000 pages'

bench_have 'opening a large report' node "${CHROMIUM:-chromium}" || exit 0
cd "$tmp"
record large large sample-bytes=all
ms=$(bench_cpu_ms "$heaptally" report large.htr -o large.html)
bench_report 'writing a large report' ms '' \
	"CPU time; $(($(wc -c <large.html) / 1000)) kB" "$ms"

TMPDIR=$tmp node "$top_srcdir/stress/bench/html/open.mjs" large.html >timings
{
	read -ra opening
	read -ra searching
	read -ra filtering
} <timings
bench_report 'opening a large report' ms '<= 2000' "$what" "${opening[@]}"
bench_report 'searching its flame graph' ms '' "$what" "${searching[@]}"
bench_report 'filtering its page map' ms '' "$what" "${filtering[@]}"
