#!/bin/bash
# SPDX-License-Identifier: MIT
# heaptally run, with exact counters, on threads that do nothing but allocate.
# shellcheck source=stress/bench/run/program.bash
. "${top_srcdir:?}/stress/bench/run/program.bash"

work() { "$@" "$top_builddir/stress/bench/run/churn" "$threads"; }

bench_rounds=11
threads=1 measure 'pairs on 1 thread' '<= 1.5'
threads=2 measure 'pairs on 2 threads' '<= 1.5'
