#!/bin/bash
# SPDX-License-Identifier: MIT
# top off a terminal: its figures, against a host whose clock we move.
# shellcheck source=tests/tools/hosts.bash
. "${top_srcdir:?}/tests/tools/hosts.bash"

# row NAME: the fields of its line in $out. order: the purposes, as listed.
row() { sed '/^FINDINGS/,/^$/d' <<<"$out" | grep -F -- "$1" | tr -s ' ' | sed 's/^ //'; }
order() { grep -Eo '^(big|busy|gone)\b' <<<"$out" | xargs; }

start +record=auto,history=64 "map 1024" "count big 512" "count gone 768" sample \
	"time 10" "count gone -768" sample "time 12" "count busy 1024" \
	"count busy -896" "gauge depth 7" sample
run top "$pid"
is "it prints once, and ends" "$status/$err" 0/
like "the title" "$out" "^puppet +pid $pid +live +up 12s +$HEAPTALLY_DIR/"
is "the totals" "$(row Memory)" \
	"Memory 2.50 MiB used of 4.00 MiB mapped alloc 2.00 MiB/s net +256 KiB/s"
like "live, share, both rates between the last samples, and peak" "$(row busy)" \
	'^busy 512 KiB 12 2.00 MiB \+256 KiB 512 KiB #$'
like "a steady purpose has a level graph" "$(row big)" \
	'^big 2.00 MiB 50 0 B 0 B 2.00 MiB #{20}$'
like "a freed one keeps its peak, and its graph falls" "$(row gone)" \
	'^gone 0 B 0 0 B 0 B 3.00 MiB #{16}_{4}$'
like "mapped units have a row" "$(row "mapped:")" '^mapped: heap 4.00 MiB 100 '
like "a gauge is no size" "$(row depth)" '^gauge: depth 7 - - \+4 7 '
is "no line ends in a space" "$(grep -c ' $' <<<"$out")" 0

while read -r want options; do
	# shellcheck disable=SC2086 # several words
	run top $options "$pid"
	is "top $options" "$(order)" "${want//,/ }"
done <<-'END'
	big,busy,gone
	gone,busy,big --reverse
	busy,big,gone --sort=alloc
	busy,big,gone --sort=net
	gone,big,busy --sort=peak
	gone,busy,big --sort=name -r
END

"$heaptally" cat "$pid" >before.txt
cp "$HEAPTALLY_DIR"/*.htr before.htr
tell "$pid" "count big -256" "count gone 1" "count two words 3"
for baseline in before.txt before.htr; do
	run top --baseline="$baseline" --sort=change "$pid"
	is "$baseline: the order of change" "$(order)" "gone busy big"
	like "$baseline: a fall" "$(row big)" ' 2.00 MiB -1.00 MiB #'
	like "$baseline: a new row rose from 0" "$(row "two words")" ' \+12.0 KiB '
	like "$baseline: the sum" "$out" "^Change +-1008 KiB since .*$baseline"
done
run top --baseline="$pid" "$pid"
like "a name with a space matches itself" "$(row "two words")" ' 12.0 KiB 0 B #'
run top --baseline=absent "$pid"
failed "a missing baseline" 1 "absent: .*No such file"

tell "$pid" "gc-start full 512" "gc-end 128" "time 13" sample \
	"gc-start again 256"
run top "$pid"
is "a collection" "$(row full)" "1 12s 30ms 2.00 MiB 512 KiB 2.0ms heap: full"
is "one that runs" "$(row again)" "2 13s running 1.00 MiB - 2.0ms heap: again"
like "their totals" "$(row reserved)" \
	"^GC 1.00 MiB reserved of 4.00 MiB 1 done 3% of time longest 30ms$"

tell "$pid" "gauge large -2500000000"
run top "$pid"
like "a large gauge is shortened in decimal" "$(row large)" '^gauge: large -2.5G '

tell "$pid" "gauge rss 3145728" "gauge threads 2048" "gauge peak-rss 4194304" \
	"time 20" sample
run top "$pid"
like "RSS is a size" "$(row "gauge: rss")" '^gauge: rss 3.00 MiB - - \+[0-9]+ KiB 3.00 MiB '
like "its peak has no rate" "$(row peak-rss)" '^gauge: peak-rss 4.00 MiB - - - '
like "threads are a count" "$(row threads)" '^gauge: threads 2048 '

run top --count=3 --every=1ms "$pid"
is "--count" "$status $(grep -c ^Memory <<<"$out")" "0 3"
"$heaptally" top --every=10ms -o status "$pid" &
follower=$!
reap "$follower"
ok "--every rewrites a file" await grep -qs ^Memory status
slay "$pid"
ended "$follower"
out=$(<status)
is "until the host is gone" "$status $(row "The host")" \
	"0 The host died without a clean exit. Its last values:"
like "and its last collection never ended" "$(row again)" "no end"
run top
like "with no target it lists the hosts" "$out" "^ *$pid +died"

start +record=stacks.htr,sample-bytes=all,budget=off "hold left 3072" \
	"hold right 1024" "space other 1" $'count \e[2J\xc1\xae\u00e9 5'
cp stacks.htr before.htr
run top "$pid"
like "the largest stack" "$(row hold_left)" '^3.00 KiB - 75 hold_left .* main'
is "comes first" "$(row hold_ | grep -Eo 'hold_(left|right)' | xargs)" \
	"hold_left hold_right"
like "names stay text, beside their space" "$out" '^other/\\033\[2J\\301\\256'
tell "$pid" "drop 0"
run top --baseline=before.htr "$pid"
like "a stack that freed all shows its fall" "$(row hold_left)" \
	'^0 B - 0 -3.00 KiB hold_left'
run top --profile=allocated --depth=1 "$pid"
like "--profile and --depth" "$(row hold_left)" '^3.00 KiB - 75 [^<]*$'

# On the system's clock, a second reading covers only the time since the first.
start record=auto "count once 1024"
run top --count=2 --every=10ms "$pid"
is "a rate lasts one reading" \
	"$(row once | awk '{ print ($5 > 0), ($7 > 0) }' | xargs)" "1 1 0 0"

tap_done
