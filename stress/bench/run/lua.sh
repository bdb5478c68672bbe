#!/bin/bash
# SPDX-License-Identifier: MIT
# heaptally run, with exact counters, on a program that does little but allocate.
# shellcheck source=stress/bench/run/program.bash
. "${top_srcdir:?}/stress/bench/run/program.bash"

work() { "$@" lua5.4 "$top_srcdir/stress/bench/run/trees.lua" 14; }

bench_have 'Lua binary trees' lua5.4 || exit 0
measure 'Lua binary trees' '<= 1.08'
