#!/bin/bash
# SPDX-License-Identifier: MIT
# Under run, a sample's label is the name that the kernel has for its thread.
# shellcheck source=tests/tools/run/run.bash
. "${top_srcdir:?}/tests/tools/run/run.bash"

threads=$top_builddir/tests/tools/run/threads

# add_up: lines of NAME BYTES, summed by name.
add_up() {
	awk '{ bytes = $NF; sub(/ [0-9]+$/, ""); sum[$0] += bytes }
		END { for (name in sum) print name, sum[name] }' | sort
}

# labels FUNCTION [PROFILE] [RECORDING]: what it allocated itself, by label.
labels() {
	"$heaptally" export -f folded --by=label --profile="${2-live}" "${3-r.htr}" 2>/dev/null |
		sed -En "s/;(.*;)?$1( [0-9]+)\$/\\2/p" | add_up
}

record -O sample-bytes=all -- "$threads"
is "named by itself, by another, or at birth" "$status $(labels leak)" "0 $(add_up <<<"$out")"
is "the program sees the same names" "$(add_up <<<"$out")" "$("$threads" | add_up)"
if [[ ${CFLAGS--O2} == *-O[23]* ]]; then
	none "a thread's stack has no frame of ours" \
		"$("$heaptally" export -f folded r.htr 2>/dev/null | grep begin_)"
fi

record -O sample-bytes=all,max-labels=3 -- "$threads"
is "past max-labels, the bytes are kept" "$(labels leak | awk '{ sum += $NF } END { print NR, sum }')" \
	"5 $(awk '{ sum += $NF } END { print sum }' <<<"$out")"
run profile --by=label r.htr
like "under a label that says so" "$out" '  \[overflow\]'
like "with the remedy" "$err" 'samples have the label \[overflow\]: raise max-labels'

record -O sample-bytes=64K,budget=off -- "$threads"
is "every label's interval allows for the bytes that no sample stands for" \
	"$("$heaptally" profile --by=label -n 0 r.htr 2>/dev/null | awk '
		function bytes(n, unit) { return n * (unit == "B" ? 1 : unit == "KiB" ? 2^10 : 2^20) }
		/\[not sampled\]/ { missed = bytes($1, $2) }
		$3 ~ /%$/ && $6 == "-" && $10 !~ /^[[(]/ { high[NR] = bytes($7, $8) }
		END { for (i in high) short += high[i] < missed; print (missed > 0), short + 0 }')" "1 0"

record -O sample-bytes=all -- "$threads" race
is "a thread that is renamed as it samples never has half of each" \
	"$(labels race allocated | grep -Ev '^(a{15}|b{15}|\[no label\]) ')$status" 0
is "and loses no sample" "$(labels race allocated | awk '{ sum += $NF } END { print sum }')" 160000

record -O sample-bytes=all --children -- "$threads" fork
is "a forked child has the name of the thread that forked" \
	"$(for file in r*.htr*; do labels leak live "$file"; done)" "$out"

cp "$threads" renamed
record -O sample-bytes=all -- sh -c 'exec ./renamed'
like "exec gives a new name" "$(labels leak)" '^renamed 10240$'

# label_of HOST COMMAND...: the labels that its samples have.
label_of() {
	record --host="$1" -O sample-bytes=1K -- "${@:2}"
	"$heaptally" export -f folded --by=label --raw --profile=allocated r.htr 2>/dev/null |
		cut -d ';' -f 1 | sort -u
}

if [[ -f $top_builddir/heaptally-lua.so ]] && have lua5.4; then
	is "Lua's samples" "$(label_of lua lua5.4 -e 'x = ("x"):rep(1e6)')" lua5.4
fi
if [[ -f $top_builddir/heaptally-sqlite.so ]] && have sqlite3; then
	is "SQLite's" "$(label_of sqlite sqlite3 :memory: 'select hex(zeroblob(99999))')" sqlite3
fi
if [[ -f $top_builddir/heaptally-boehm.so ]] && have guile; then
	is "Boehm's" "$(label_of boehm guile -c '(make-vector 99999)')" guile
fi
tap_done
