#!/bin/bash
# SPDX-License-Identifier: MIT
# The core where glibc has registered no restartable sequences.
# shellcheck source=tests/lib/tap.sh
. "${top_srcdir:?}/tests/lib/tap.sh"

export GLIBC_TUNABLES=glibc.pthread.rseq=0
for test in purposes/{shards,counters,locals} stats/model \
	sampler/{contract,races,signals,instance/unload}; do
	ok "$test" "$top_builddir/tests/$test"
done
tap_done
