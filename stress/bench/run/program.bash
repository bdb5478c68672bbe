# shellcheck shell=bash
# Times heaptally run on a script's work(), which runs a program behind its
# arguments. That includes the command's own start and end, but no summary.
# shellcheck source=stress/bench/bench.sh
. "${top_srcdir:?}/stress/bench/bench.sh"

run=("$top_builddir/heaptally" run -q -o "$tmp/r.htr")
jemalloc=(env LD_PRELOAD=libjemalloc.so.2)
profiler=("${jemalloc[@]}" "MALLOC_CONF=prof:true,lg_prof_sample:19")

# Single runs differ by more than the targets allow.
bench_rounds=25

plain() { work; }
again() { work; }
ours() { work "${run[@]}"; }
no_pins() { work "$top_builddir/heaptally" run -q -o "$tmp/off.htr" -O pins=off; }
by_default() { HEAPTALLY_DIR=$memory work "$top_builddir/heaptally" run -q; }
jemalloc() { work "${jemalloc[@]}"; }
jemalloc_profiler() { work "${profiler[@]}"; }
jemalloc_run() { work "${jemalloc[@]}" "${run[@]}"; }

# Where a recording goes with no -o.
memory=$(mktemp -d -p /dev/shm)
trap 'rm -rf "$tmp" "$memory"' EXIT

has_profiler() {
	[[ -z $("${profiler[@]}" true 2>&1) ]] && return
	bench_report --skip "$1" "not installed: libjemalloc.so.2 with profiling"
	return 1
}

# peers NAME
peers() {
	local theirs base
	if has_profiler "$1, jemalloc's profiler"; then
		bench_together jemalloc jemalloc_profiler jemalloc_run
		bench_compare "$1, jemalloc's profiler / jemalloc" jemalloc_profiler jemalloc
		bench_compare "$1, run over jemalloc / jemalloc" jemalloc_run jemalloc
	fi
	bench_have "$1, heaptrack / plain" heaptrack || return 0
	# Once is enough for so large a ratio.
	theirs=$(bench_cpu_ms work heaptrack -o "$tmp/peer")
	base=$(bench_cpu_ms work)
	bench_report "$1, heaptrack / plain" x '' "$theirs / $base ms" "$theirs/$base"
}

# pins_cost NAME: from the last bench_together. A script may have its own.
pins_cost() { bench_compare "$1, run / the same with pins=off" ours no_pins '<= 1.01'; }

# measure NAME TARGET
measure() {
	bench_time plain ours
	"$top_builddir/heaptally" cat "$tmp/r.htr" 2>/dev/null |
		awk '$1 == "purpose" { sum += $6 } END { exit sum < 1e7 }' ||
		bench_die "$1: little was counted"
	bench_compare "$1, run / plain" ours plain "$2"
	bench_together plain again ours by_default no_pins
	bench_compare "$1, the same sharing a CPU" ours plain "$2"
	bench_compare "$1, and recording to a tmpfs" by_default plain "$2"
	bench_compare "$1, with pins=off / plain" no_pins plain
	pins_cost "$1"
	bench_compare "$1, plain / plain so" again plain
	peers "$1"
}
