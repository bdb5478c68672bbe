#!/bin/bash
# SPDX-License-Identifier: MIT
# Holders by label and by module, and ranked by objects.
# shellcheck source=tests/tools/profile/profiles.bash
. "${top_srcdir:?}/tests/tools/profile/profiles.bash"

# rows: the size, share, objects and first name of each holder.
rows() { squeezed | sed -En 's/^(.* [0-9]+%) [0-9.]+ \w+ - [0-9.]+ \w+ ([0-9]+ (\[.*\]|\S+)).*/\1 \2/p'; }
# changes: the rows of diff's table of holders.
changes() { squeezed | sed '1,/by holder$/d'; }

record a.htr keep=1 label=ann keep=5 churn=10 spike=90000 label=bob keep=2 twice=500 label= keep=2
run profile a.htr --by=label
is "by label" "$(rows)" "4.88 KiB 45% 5 ann
2.93 KiB 27% 4 bob
2.93 KiB 27% 3 [no label]
10.7 KiB 100% 12 (total)" || diag "$out"
run profile a.htr --by=label --profile=peak
like "at the peak" "$(rows | xargs)" '^92.8 KiB 99% 6 ann 1000 B 1% 1 \[no label\] 93.8'
run profile a.htr --by=label --lifetimes
like "lifetimes" "$(squeezed)" '^93.4 KiB 16 - - - 62% - - - 6% 31% ann'
run profile a.htr --by=function,label --depth=1
like "with another key" "$(squeezed)" ' 2 keep bob heap/cache Node$'
run profile a.htr --by=function --depth=1
is "a view that doesn't ask merges them" "$(rows | head -n 1)" '9.77 KiB 91% 10 keep'
run export -f folded --by=label a.htr
like "folded stacks lie under their labels" "$out" '^ann;.*;main;keep 5000$'
run export -f text --by=label a.htr
failed "but text has none" 2 "--by does not apply"
run export -f folded --by=type a.htr
failed "and other keys are refused" 2 "only label"

record b.htr keep=1 label=bob keep=9 twice=500 label=ann keep=5 label= keep=2
run diff --by=label a.htr b.htr
is "diff matches labels by name" "$(changes)" \
	$'2.93 KiB 9.77 KiB +6.84 KiB 0 B bob\n10.7 KiB 17.6 KiB +6.84 KiB 0 B (total)'
run diff --folded --by=label a.htr b.htr
like "folded too" "$out" '^bob;.*;keep 2000 9000$'

record past.htr label=ann keep=5 rest=9 label=bob keep=20 rest=9 label=ann keep=1 label=cy keep=50 rest=9
run profile past.htr --by=label --at=9.5s
is "the past, before there was a second label" "$(rows | head -n 1)" '4.88 KiB 100% 5 ann'
run profile past.htr --by=label --at=19.5s
is "and after" "$(rows | head -n 2)" $'19.5 KiB 80% 20 bob\n4.88 KiB 20% 5 ann'
run diff past.htr --by=label --from=19.5s
is "who grew since" "$(changes | cut -d ' ' -f 5,6,9 | head -n 2)" $'+48.8 KiB cy\n+1000 B ann'

# 200 tenants keep 20,100 objects in one function; a moment has room for 96.
record crowd.htr tenants=200 rest=9 twice=9
run profile crowd.htr --by=function --depth=1 --at=9.5s
is "many labels don't crowd a moment's stacks out" "$(rows | head -n 1)" '19.2 MiB 100% 20100 keep'
run profile crowd.htr --by=label --at=9.5s -n 0
is "the labels that it left out are not the first one's" \
	"$(rows | grep -E ' (\[.*\]|t1|t200)$' | cut -d ' ' -f 4-)" $'5459 [smaller holders]\n200 t200\n1 t1'

covered=0
for seed in {1..20}; do
	must "$host" "sample-bytes=8K,seed=$seed,record=s.htr" tenants=100
	run profile s.htr --by=label -n 0
	covered=$((covered + $(awk '$10 ~ /^t(9.|100)$/ { truth = substr($10, 2) / 1.024
		n += $4 <= truth && truth <= $7 } END { print n + 0 }' <<<"$out")))
done
ok "a label's interval covers the truth: $covered of 220" test "$covered" -ge 195

record odd.htr $'label=\033[2J;x 1' keep=1
run profile odd.htr --by=label
like "a label can't steer the terminal" "$out" '\\033\[2J;x 1'
run export -f folded --by=label odd.htr
like "or add a frame" "$out" '^\\033\[2J\\073x\\0401;'

if have_pprof; then
	must "$heaptally" export a.htr -o a.pb.gz
	pprof -tags -unit=B a.pb.gz
	like "pprof has the label" "$(squeezed | xargs)" 'label: Total 8001(.0)?B 5000(.0)?B \(.*\): ann 3001(.0)?B \(.*\): bob'
	pprof -top -alloc_objects -tagfocus=label=ann a.pb.gz
	like "and filters by it" "$out" 'accounting for 16, .* of 23 total'
fi

mkdir old new
build old/p.so "${cc[@]}" -O2 -g
build new/p.so "${cc[@]}" -O1 -g
record m.htr keep=1 twice=50 plugin=./old/p.so script=leaf
run profile m.htr --by=module
is "by module, where a script's is its file" "$(rows | cut -d ' ' -f 1,2,5)" \
	$'4.14 KiB p.so\n1.08 KiB host\n777 B app/leaf.lua\n5.98 KiB (total)'
record n.htr keep=3 twice=50 plugin=./new/p.so script=leaf
run diff --by=module m.htr n.htr
is "two builds of a module compare" "$(changes | cut -d ' ' -f 5,6,9)" $'+1.95 KiB host\n+1.95 KiB (total)'
record both.htr plugin=./old/p.so plugin=./new/p.so
run profile both.htr --by=module
is "two modules of one name are told apart" "$(grep -Ec '/(old|new)/p.so' <<<"$out")" 2

record few.htr keep=10 crumbs=30
record more.htr keep=20 crumbs=90
run profile few.htr --by=function --depth=1 --sort=objects
is "ranked by objects, and shares are of those" "$(rows | head -n 2)" \
	$'240 B 75% 30 crumbs\n9.77 KiB 25% 10 keep'
run diff few.htr more.htr --depth=1 --sort=objects
is "diff then counts objects" "$(changes | cut -d ' ' -f 1-5)" \
	$'30 90 +60 0 crumbs\n10 20 +10 0 keep\n40 110 +70 0 (total)'
alarms=0
for seed in {1..20}; do
	record x.htr,sample-bytes=1K,seed="$seed" keep=50 crumbs=5000
	record y.htr,sample-bytes=1K,seed=1"$seed"0 keep=50 crumbs=5000
	run diff x.htr y.htr --sort=objects
	alarms=$((alarms + $(changes | awk '/total/ { print ($3 > $4 || -$3 > $4 || $4 > 4000) }')))
done
ok "the margin of objects covers noise, and no more: $alarms of 20 don't" test "$alarms" -le 4
run profile few.htr --sort=size
failed "a bad order" 2 "use bytes or objects"

tap_done
