#!/bin/bash
# SPDX-License-Identifier: MIT
# In the guest: heaptally run, on a program with signed returns and no frame pointers.
# It leaves a recording, and what it read there, for read.sh.
# shellcheck source=tests/tools/run/run.bash
. "${top_srcdir:?}/tests/tools/run/run.bash"

mib=$((1 << 20))
mkdir /out/recorded
ok "it builds" gcc -g -O2 -fomit-frame-pointer -mbranch-protection=standard -pthread \
	-o /out/recorded/shop "$top_srcdir/stress/arm64/shop.c"

record -- /out/recorded/shop
# Emulated samples are so dear that the budget may leave too few to name the leak.
echo "# $(grep '^  samples' <<<"$err")"
like "by default, the first finding is the leak, or says that it has no stack" \
	"$(grep -A3 '^Findings' <<<"$err" | tr -s ' \n' ' ')" \
	' (growth|holder) (take \(shop.c:[0-9]+, from remember|.*single out no stack)'
is "it counted with rseq" "$(about rseq r.htr)" true
between "live bytes are the parent's alone" "$(total 4)" $((72 * mib)) $((73 * mib))
between "RSS is accounted for" \
	"$("$heaptally" explain --json r.htr 2>/dev/null | jq '.accounts[0].parts.unexplained | fabs')" 0 $((2 * mib))

record -O budget=off,sample-bytes=64K -- /out/recorded/shop kill
is "a kill is passed on" "$status" 137
like "with no budget, the leak is named" "$("$heaptally" explain r.htr 2>/dev/null)" \
	'(growth|holder) +take \(shop.c:[0-9]+, from remember'
between "a thread's stack is whole" \
	"$(stacks_hold '^libc[^;]*;libc[^;]*;serve;remember;take ')" $((60 * mib)) $((68 * mib))
between "and one through a signal frame" \
	"$(stacks_hold '^_start;.*;main;interrupted;.*;on_signal;take ')" $((8 * mib)) $((8 * mib))
is "none is cut" "$(stacks_hold '\\[cut' allocated)" 0

cp r.htr /out/recorded
cd /out/recorded || exit
"$heaptally" cat r.htr >counters 2>/dev/null
"$heaptally" export --format=folded --profile=allocated r.htr >stacks 2>/dev/null
"$heaptally" pages --json r.htr >pages.json 2>/dev/null
"$heaptally" explain --json r.htr 2>/dev/null | jq .accounts >account
tap_done
