#!/bin/bash
# SPDX-License-Identifier: MIT
# heaptally run, with exact counters, on threads that do nothing but allocate.
# shellcheck source=stress/bench/run/program.bash
. "${top_srcdir:?}/stress/bench/run/program.bash"

work() { "$@" "$top_builddir/stress/bench/run/churn" "$threads"; }

all_pins() { work "$top_builddir/heaptally" run -q -o "$tmp/all.htr" -O pins=all; }

pins_cost() {
	local with without alone added=() i
	read -ra with <<<"${bench_ms[ours]}"
	read -ra without <<<"${bench_ms[no_pins]}"
	read -ra alone <<<"${bench_ms[plain]}"
	for i in "${!with[@]}"; do
		added+=("$((with[i] - without[i]))/${alone[i]}")
	done
	bench_report "$1, what pins add to that ratio" x '<= 0.1' '' "${added[@]}"
}

bench_rounds=11
for threads in 1 2; do
	measure "pairs, threads=$threads" '<= 1.5'
	# The loop has three or four windows, and this watches them all.
	bench_together ours all_pins
	bench_compare "pairs, threads=$threads, every window watched / run" all_pins ours '<= 2'
done
