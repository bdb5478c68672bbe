#!/bin/bash
# SPDX-License-Identifier: MIT
# heaptally diff of two heap profiles.
# shellcheck source=tests/tools/profile/profiles.bash
. "${top_srcdir:?}/tests/tools/profile/profiles.bash"

holders() { squeezed | sed '1,/by holder$/d'; }

record a.htr keep=10 twice=5 deep=1
record b.htr keep=30 twice=5 script=new
run diff a.htr b.htr --depth=1
like "the counters come first" "$(squeezed)" '^purpose heap cache 10000 30000 '
is "then holders, the largest change first" "$status $(holders)" \
	"0 9.77 KiB 29.3 KiB +19.5 KiB 0 B keep heap/cache Node
2.93 KiB 0 B -2.93 KiB 0 B deep heap/scratch
0 B 777 B +777 B 0 B new heap/scratch new
12.7 KiB 30.1 KiB +17.4 KiB 0 B (total)" || diag "$out"
run diff a.htr b.htr
like "unasked too" "$(holders)" '\+19.5 KiB 0 B keep'
run diff a.htr b.htr --all
like "--all adds the unchanged" "$(holders)" '^11 B 11 B 0 B 0 B twice'
run diff a.htr b.htr -n 1
like "the rest is summed" "$(holders)" '^2.93 KiB 777 B -2.17 KiB 0 B \(2 more\)$'
run diff a.htr b.htr --folded
is "--folded" "$(awk -F';' '{ print $NF }' <<<"$out")" \
	$'keep 10000 30000\ndeep 3000 0\nnew 0 777\ntwice 11 11'

build old.so "${cc[@]}" -g -O0
{ echo && cat "$sources/plugin.c"; } >moved.c
link_shared new.so "${cc[@]}" -g -O2 moved.c
record old.htr plugin=./old.so
record new.htr plugin=./new.so plugin=./new.so
run diff old.htr new.htr
like "two builds match by name" "$(holders)" '^4.14 KiB 8.29 KiB \+4.14 KiB 0 B inner'

# The margin of the total, in KiB.
margin() { holders | awk '/\(total\)/ { print $(NF - 2) * ($(NF - 1) == "KiB") }'; }
between() { awk -v n="$1" -v low="$2" -v high="$3" 'BEGIN { exit n < low || n > high }'; }

# N objects of z bytes at distance T vary by N z^2 / (exp(z / T) - 1).
record one.htr,sample-bytes=4K keep=5000
record two.htr,sample-bytes=4K,seed=2 keep=5000 'shell=cp two.htr early.htr' keep=500
run diff --raw one.htr early.htr
ok "two runs: a margin near 364 KiB" between "$(margin)" 340 390
run diff early.htr two.htr --profile=allocated
ok "one run: only that of what came between, 81 KiB" between "$(margin)" 65 98

"$heaptally" cat a.htr >a.txt 2>/dev/null
run diff a.txt b.htr
is "saved text has only counters" "$status $(grep -c holder <<<"$out")" "0 0"
run diff a.txt b.htr --profile=peak
failed "so asking for more" 1 "a.txt is text"
run diff a.htr b.htr --folded --depth=2
failed "--folded with --depth" 2 "every stack whole"

tap_done
