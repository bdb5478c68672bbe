#!/bin/bash
# SPDX-License-Identifier: MIT
# What the Python host adds, beside tracemalloc and memray. BENCH_PYTHON names
# the interpreter; by default it is the first that configure found.
# shellcheck source=stress/bench/bench.sh
. "${top_srcdir:?}/stress/bench/bench.sh"

read -r python _ < <(sed -n 's/^PYTHON_FOUND = //p' "$top_builddir/Makefile") || true
python=${BENCH_PYTHON:-$python}
script=$top_srcdir/stress/bench/python/work.py
run=("$top_builddir/heaptally" run -q --host=python)
export PYTHONHASHSEED=1

plain() { "$python" "$script" "$load"; }
ours() { "${run[@]}" -o "$tmp/r.htr" "$python" "$script" "$load"; }
sampled() { "${run[@]}" -o "$tmp/s.htr" -O exact=0 "$python" "$script" "$load"; }
traced() { "$python" -X tracemalloc "$script" "$load"; }
memray() { "$python" -m memray run -q -f -o "$tmp/peer" "$@" "$script" "$load"; }
memray_all() { memray --trace-python-allocators; }

peers() {
	local bench_rounds=3
	bench_time plain traced
	bench_compare "$load, tracemalloc / Python alone" traced plain
	if ! "$python" -c 'import memray' 2>/dev/null; then
		bench_report --skip "$load, memray / Python alone" "not installed: memray"
		return
	fi
	bench_time plain memray memray_all
	bench_compare "$load, memray / Python alone" memray plain
	bench_compare "$load, the same with Python's allocators" memray_all plain
}

if [[ ! -f $top_builddir/heaptally-python.so ]]; then
	bench_report --skip '--host=python / Python alone' "not installed: python3-dev"
	exit
fi
bench_rounds=15
for load in requests trees; do
	bench_time plain ours
	[[ $("$top_builddir/heaptally" export --format=folded \
		--profile=allocated "$tmp/r.htr" 2>/dev/null) == *$load* ]] ||
		bench_die "the preload took no samples"
	bench_compare "$load, --host=python / Python alone" ours plain '<= 1.08'
	bench_together plain ours sampled
	bench_compare "$load, the same sharing a CPU" ours plain '<= 1.08'
	bench_compare "$load, and with exact=0" sampled plain
	peers
done
