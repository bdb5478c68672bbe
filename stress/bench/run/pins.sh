#!/bin/bash
# SPDX-License-Identifier: MIT
# The room that pins take. Their time is in the other scripts here.
# shellcheck source=stress/bench/bench.sh
. "${top_srcdir:?}/stress/bench/bench.sh"

for mib in 16 1024 102400; do
	kib=$("$top_builddir/stress/bench/run/pinned" "$tmp/r.htr" "$mib")
	bench_report "tables of pins, for a heap of $mib MiB" MiB '<= 8' \
		'resident, of the file and of our own' "$kib/1024"
done
