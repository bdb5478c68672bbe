#!/bin/bash
# SPDX-License-Identifier: MIT
# A seed that the reader refuses would leave all that lies behind it unfuzzed.
# shellcheck source=tests/tools/hosts.bash
. "${top_srcdir:?}/tests/tools/hosts.bash"

for seed in "$top_srcdir"/stress/fuzz/seeds/recording/*; do
	gzip -dcf "$seed" >seed.htr
	run explain seed.htr
	is "${seed##*/} loads" "$status" 0 || diag "$err"
done
tap_done
