#!/bin/bash
# SPDX-License-Identifier: MIT
# Naming and writing 10,000 stacks of 3,000 frames, beside tools that only pass
# the same bytes on, and naming every address in a program, beside addr2line.
# shellcheck source=stress/bench/bench.sh
. "${top_srcdir:?}/stress/bench/bench.sh"

heaptally=$top_builddir/heaptally
"$top_builddir/tests/tools/profile/host" \
	"sample-bytes=all,stack-space=64M,record=$tmp/deep.htr" below=2970 many=10000
"$heaptally" export "$tmp/deep.htr" -o "$tmp/deep.pb.gz" 2>/dev/null
gzip -d "$tmp/deep.pb.gz"

holders() { "$heaptally" profile "$tmp/deep.htr"; }
pprof() { "$heaptally" export --format=pprof "$tmp/deep.htr"; }
folded() { "$heaptally" export --format=folded "$tmp/deep.htr"; }
compress() { gzip -1 <"$tmp/deep.pb"; }

bench_rounds=3
bench_time holders pprof folded compress
bench_compare 'deep pprof / gzip -1 of its bytes' pprof compress
bench_compare 'deep folded / the same gzip' folded compress
bench_compare 'deep top holders / the same gzip' holders compress

if bench_have 'symbols / addr2line' objdump addr2line readelf; then
	id=$(readelf -n "$heaptally" | sed -n 's/.*Build ID: //p')
	objdump -d --no-show-raw-insn "$heaptally" |
		awk '$1 ~ /^[0-9a-f]+:$/ { sub(":", "", $1); print $1 }' >"$tmp/addresses"
	ours() { "$top_builddir/tests/tools/profile/lookup" "$heaptally" "$id" <"$tmp/addresses"; }
	theirs() { addr2line -aif -e "$heaptally" <"$tmp/addresses"; }
	bench_time ours theirs
	bench_compare 'symbols / addr2line' ours theirs
fi
