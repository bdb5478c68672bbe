#!/bin/bash
# SPDX-License-Identifier: MIT
# pprof files, as the real pprof reads, merges and subtracts them.
# shellcheck source=tests/tools/profile/profiles.bash
. "${top_srcdir:?}/tests/tools/profile/profiles.bash"

have_pprof || tap_done

# column N FUNCTION: from pprof -top, where 1 is flat and 4 cumulative.
column() { awk -v n="$1" -v f="$2" '$6 == f { sub(/B$/, "", $n); print $n }' <<<"$out"; }
top() { pprof -top -nodefraction=0 "$@"; }
bytes() { top -unit=B "$@"; }
save() { must "$heaptally" export "$1.htr" -o "$1.pb.gz" "${@:2}" 2>/dev/null; }

build p.so "${cc[@]}" -O2 -g -Wl,--build-id
record a.htr keep=10 churn=100 spike=50000 plugin=./p.so
save a
ok "it is gzip" gzip -t a.pb.gz
bytes a.pb.gz
is "pprof has no complaint" "$status/$err" 0/
like "it names the program" "$out" '^File: host$'
like "live by default" "$out" '^Type: inuse_space'
is "inuse_space" "$(column 1 keep) $(column 4 main)" "10000 14242"
like "inlined frames" "$out" ' middle \(inline\)$'
top -inuse_objects a.pb.gz
is "inuse_objects" "$(column 1 keep) $(column 4 main)" "10 11"
bytes -alloc_space a.pb.gz
is "alloc_space" "$(column 1 churn) $(column 4 main)" "6400 70642"
top -alloc_objects a.pb.gz
is "alloc_objects" "$(column 1 churn) $(column 4 main)" "100 112"
bytes -tagfocus=purpose=scratch a.pb.gz
is "the purpose label" "$(column 4 main)" 4242
bytes -tagfocus=type=Node a.pb.gz
is "the type label" "$(column 4 main)" 10000
bytes -lines a.pb.gz
like "lines" "$out" "10000B.* keep .*host.c:$(line host.c keep)\$"
pprof -raw a.pb.gz
like "mappings have build ids" "$out" "/p.so $(build_id p.so) "
if have llvm-symbolizer; then
	bytes -lines -symbolize=force:local a.pb.gz
	like "pprof can look our addresses up itself" "$out" \
		"4242B.* outer .*plugin.c:$(line plugin.c outer)\b"
fi

cp a.htr allocated.htr && save allocated --profile=allocated
bytes allocated.pb.gz
is "--profile=allocated" "$(column 4 main)" 70642
cp a.htr peak.htr && save peak --profile=peak
bytes peak.pb.gz
is "--profile=peak" "$(column 1 spike) $(column 4 main)" "50000 60000"
like "says so" "$out" 'at the heap.s peak'

record b.htr keep=25 plugin=./p.so deep=3000
record c.htr keep=5 'script=<lambda>' $'script=bad\xc1\xae'
save b && save c
bytes a.pb.gz b.pb.gz c.pb.gz
is "three hosts merge" "$status $(column 1 keep) $(column 4 outer)" "0 40000 8484"
is "a host's frames keep their names" \
	"$(column 1 '<lambda>') $(column 4 '<module>') $(column 1 'bad\\301\\256')" \
	"777 1554 777"
bytes -addresses a.pb.gz b.pb.gz c.pb.gz
is "by address too, wherever each was loaded" "$(grep -c ' keep ' <<<"$out")" 1
bytes -diff_base=a.pb.gz b.pb.gz
is "and subtract" "$(column 1 keep) $(column 1 deep)" "15000 3000"
pprof -traces b.pb.gz
is "3,000 frames" "$(grep -c ' deep$' <<<"$out")" 3000

record script.htr script=leaf
save script
bytes script.pb.gz
is "a profile with no native frame" "$status/$err/$(column 1 leaf)" 0//777
record empty.htr
save empty
bytes empty.pb.gz a.pb.gz
is "an empty one merges" "$status $(column 4 main)" "0 14242"

record lossy.htr,max-sites=64,stack-depth=40 deep=50 many=1000
save lossy
bytes lossy.pb.gz
like "overflow, and cut stacks" "$(column 1 '[overflow]') $(column 4 '[cut]')" \
	'^[1-9][0-9]* [1-9]'
like "no weight is lost" "$out" ' of 103000B total'
like "a comment explains" "$out" 'samples are under \[overflow\]'

# Each site stands for 1.58 objects, which plain rounding would make 2.
record sampled.htr,sample-bytes=100 many=4000
save sampled
top -inuse_objects sampled.pb.gz
ok "rounding does not skew totals" \
	test "$(column 4 main)" -gt 3800 -a "$(column 4 main)" -lt 4200

build q.so "${cc[@]}" -O2 -g -Wl,--build-id=none
record_linked changed.htr ./q.so
build q.so "${cc[@]}" -O2 -g -Wl,--build-id=none -DOUTER=impostor
save changed
bytes changed.pb.gz
is "pprof takes no names from a changed binary either" \
	"$(grep -c impostor <<<"$out") $(grep -c ' q.so+0x' <<<"$out")" "0 2"
like "and shows the warning" "$out" 'q.so has changed'

all="'$heaptally' export --all -o all.pb.gz"
second="'$host' sample-bytes=all,record=auto keep=3 \"shell=$all\""
must "$host" sample-bytes=all,record=auto keep=4 "shell=$second"
bytes all.pb.gz
is "--all writes every live host into one profile" "$(column 1 keep)" 7000
pprof -tags all.pb.gz
is "with a label for each" "$(grep -Ec ': host:[0-9]+$' <<<"$out")" 2

tap_done
