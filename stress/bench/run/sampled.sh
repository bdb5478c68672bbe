#!/bin/bash
# SPDX-License-Identifier: MIT
# What exact=0 adds to a malloc/free pair, beside jemalloc's own profiler.
# shellcheck source=stress/bench/run/program.bash
. "${top_srcdir:?}/stress/bench/run/program.bash"

pairs=$top_builddir/stress/bench/run/pairs
bench_rounds=7
# Under valgrind the budget would thin the samples out, and flatter us.
export HEAPTALLY_RUN_OPTIONS=exact=0,budget=off HEAPTALLY_RUN_RECORD=$tmp/r.htr
# LD_PRELOAD would record valgrind's launcher.
linker=$(ldd "$pairs" | awk '$1 ~ /\/ld-/ { print $1 }')
preload=("$linker" --preload "$top_builddir/heaptally-malloc.so")
counted=500000
timed=20000000

# Two lengths, so that the start drops out.
per_pairs() {
	local long short
	long=$(bench_instructions "$@" "$pairs" $((2 * counted)))
	short=$(bench_instructions "$@" "$pairs" $counted)
	echo $((long - short))
}

samples() { "$top_builddir/heaptally" export --format=folded "$@" 2>/dev/null; }

work=("$pairs" "$timed")
work() { "$@" "${work[@]}"; }
sampled() { work "${run[@]}" -O exact=0; }
jemalloc_ours() { work "${jemalloc[@]}" "${run[@]}" -O exact=0; }

# added_ms SUBJECT BASELINE: each round's difference.
added_ms() {
	local over under i
	read -ra over <<<"${bench_ms[$1]}"
	read -ra under <<<"${bench_ms[$2]}"
	for i in "${!over[@]}"; do
		echo $((over[i] - under[i]))
	done
}

# per_pair NAME SUBJECT BASELINE
per_pair() {
	local ms
	mapfile -t ms < <(added_ms "$2" "$3")
	bench_report "$1" ns '' '' "${ms[@]/%//$((timed / 1000000))}"
}

# Both over jemalloc, at the same distance.
against_profiler() {
	local ms by_us by_them
	has_profiler "$1" || return 0
	bench_time jemalloc jemalloc_ours jemalloc_profiler
	mapfile -t ms < <(added_ms jemalloc_profiler jemalloc)
	by_them=$(bench_median "${ms[@]}")
	mapfile -t ms < <(added_ms jemalloc_ours jemalloc)
	by_us=$(bench_median "${ms[@]}")
	mapfile -t ms < <(added_ms jemalloc_ours jemalloc_profiler)
	bench_report "$1" ms '<= 0' "they add $by_us and $by_them ms" "${ms[@]}"
}

if bench_have 'exact=0, added to a pair' valgrind; then
	base=$(per_pairs "$linker")
	with=$(per_pairs "${preload[@]}")
	[[ $(samples --profile=allocated "$tmp/r.htr") == *main* ]] ||
		bench_die "the preload took no samples"
	bench_report 'exact=0, added to a pair' instructions '<= 12' \
		"on $((base / counted))" "$((with - base))/$counted"
	if has_profiler "jemalloc's profiler, added to a pair"; then
		base=$(per_pairs "${jemalloc[@]}")
		with=$(per_pairs "${profiler[@]}")
		bench_report "jemalloc's profiler, added to a pair" instructions '' \
			"on $((base / counted))" "$((with - base))/$counted"
	fi
fi

bench_time plain sampled ours
per_pair 'exact=0, added to a pair' sampled plain
per_pair 'exact=1, added to a pair' ours plain
bench_report 'a default recording with a profile' MiB '<= 16' '' \
	"$(stat -c %s "$tmp/r.htr")/1048576"

against_profiler "pairs, exact=0 less jemalloc's profiler"
if bench_have "Lua, exact=0 less jemalloc's profiler" lua5.4; then
	work=(lua5.4 "$top_srcdir/stress/bench/run/trees.lua" 14)
	against_profiler "Lua, exact=0 less jemalloc's profiler"
fi
