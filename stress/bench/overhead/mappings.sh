#!/bin/bash
# SPDX-License-Identifier: MIT
# What following mappings adds to a program that does nothing else.
# shellcheck source=stress/bench/bench.sh
. "${top_srcdir:?}/stress/bench/bench.sh"

mapper=$top_builddir/stress/bench/overhead/mapper

plain() { "$mapper" "${work[@]}"; }
ours() { "$top_builddir/heaptally" run -q -o "$tmp/r.htr" -- "$mapper" "${work[@]}"; }

measure() {
	work=("${@:2}")
	bench_time plain ours
	bench_compare "$1: run / plain" ours plain
}

measure 'map, touch, unmap' whole 0 100000
measure 'the same among 10,000' whole 10000 100000
measure 'two partial unmaps among 10,000' middle 10000 40000
measure 'start and join a thread' thread 0 15000
