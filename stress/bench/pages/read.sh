#!/bin/bash
# SPDX-License-Identifier: MIT
# Reading page profiles, in CPU time. Each slot is drawn on its own, from 3,000
# types, so these files have shorter runs than real ones, and read more slowly.
# shellcheck source=stress/bench/bench.sh
. "${top_srcdir:?}/stress/bench/bench.sh"
bench_rounds=3

generate() { "$top_builddir/tests/tools/pages/generate" "$@"; }
pages() { "$top_builddir/heaptally" pages --json "$@"; }
page_count() { pages "$1" | sed -n '1s/^{"pages": \([0-9]*\).*/\1/p'; }

generate 50 julia >"$tmp/small"
generate 30 valid >"$tmp/valid"
# Each copy has addresses of its own, or it would replace the one before.
{
	printf '{"pages": ['
	for i in {70..79}; do
		tail -c +12 "$tmp/small" | head -c -2 | sed "s/\"0x7f/\"0x$i/g"
		printf ,
	done
	printf ']}'
} >"$tmp/large"
(($(page_count "$tmp/large") == 10 * $(page_count "$tmp/small"))) ||
	bench_die 'the large file is not ten times the small one'

small() { pages "$tmp/small"; }
large() { pages "$tmp/large"; }
ours() { pages "$tmp/valid"; }
# It only parses.
peer() { jq empty "$tmp/valid"; }

bench_time small large
kilobytes=$(($(wc -c <"$tmp/large") / 1000))
rates=()
for ms in ${bench_ms[large]}; do
	rates+=("$kilobytes/$ms")
done
bench_report "reading Julia's page profile" MB/s '>= 200' '500 MB' "${rates[@]}"
bench_compare 'page profile of 500 MB / of 50 MB' large small '<= 11'

if bench_have 'memory for a page profile' /usr/bin/time; then
	for size in small large; do
		/usr/bin/time -f %M -o "$tmp/$size.peak" \
			"$top_builddir/heaptally" pages "$tmp/$size" >/dev/null
	done
	bench_report 'memory for a page profile' MiB '<= 64' \
		'peak resident, 500 MB' "$(<"$tmp/large.peak")/1024"
	more=$(($(<"$tmp/large.peak") - $(<"$tmp/small.peak")))
	bench_report 'memory for each further page' bytes '<= 200' \
		'with live objects' "$((1024 * more))/$((9 * $(page_count "$tmp/small")))"
fi
if bench_have 'jq / heaptally pages' jq; then
	bench_time ours peer
	bench_compare 'jq / heaptally pages' peer ours '>= 10'
fi
