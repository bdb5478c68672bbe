#!/bin/bash
# SPDX-License-Identifier: MIT
# Packs of running hosts.
# shellcheck source=tests/tools/pack/pack.bash
. "${top_srcdir:?}/tests/tools/pack/pack.bash"

have jq || tap_done

start "record=auto,sample-bytes=all" "count cache 5000" "hold left 3000" sample
run cat "$pid"
wanted=$(grep -E '^(purpose|mapped)' <<<"$out")
stacks=$(said export --format=folded "$pid" | sed '/^status/q')
run pack "$pid" -o idle
like "a running host is packed" "$status $err" '^0 .*packed 1 recording of a running host'
tell "$pid" "count cache 1"
run cat idle
is "with its values of that time" "$(grep -E '^(purpose|mapped)' <<<"$out")" "$wanted"
like "which it says" "$err" "\(process $pid\) was running when it was packed"
is "and its stacks" "$(said export --format=folded idle | sed '/^status/q')" "$stacks"
run set idle interval=1s
failed "its host is not reached through it" 1 "no host to change"
run top --plain idle
like "top shows it once, as no process of ours" "$status $out" "^0 .*pid ns:$pid +was live"
slay "$pid"
run explain idle
like "explain says when it was" "$(xargs -0 <<<"$out" | tr -s '\n ' ' ')" \
	"was still running when it was packed"
for command in cat explain "top --plain" "export --format=json --every=1ms"; do
	# shellcheck disable=SC2086 # it has options
	run $command idle
	is "$command ends, and speaks of no death" \
		"$status $(grep -Eci 'died|killed|crash' <<<"$out$err")" "0 0"
done

# Only eight stay open. All have been seen once the pipe has taken a large pack.
mkdir many
hosts=()
for i in {1..9}; do
	start "record=$tmp/many/$i.htr"
	hosts+=("$pid")
done
record large.htr keep=1
head -c 2M /dev/urandom >>large.htr
pack large.htr -o large
run pack many/{1..9}.htr <(cat large; rm many/9.htr) -o rest
like "a running host whose file goes meanwhile is left out" "$status $(xargs <<<"$err")" \
	'^0 heaptally: many/9.htr is left out: .*packed 9 recordings'
start "record=$tmp/many/9.htr"
hosts+=("$pid")
run export --format=json many/{1..9}.htr <(cat large; rm many/9.htr)
like "by other commands too" "$status $err" '^0 heaptally: many/9.htr is left out: '
for pid in "${hosts[@]}"; do slay "$pid"; done

"$top_builddir/tests/tools/pack/busy" "record=$tmp/busy.htr,sample-bytes=all,history=8" >ready &
busy=$!
reap "$busy"
await test -s ready
for i in {1..20}; do pack busy.htr -o "busy-$i"; done
pack idle busy.htr -o both
before=$(said export --format=json busy-1)
slay "$busy"
pack busy-1 -o busy-1-again
is "nothing in a pack moves, not even the time" \
	"$(said export --format=json busy-1-again)" "$before"
run export --every=1ms --format=prometheus both
is "a pack of several is exported once" "$status" 0

# What is wrong in each line of JSON, and what kinds of line were checked.
for i in {1..20}; do "$heaptally" export --format=json "busy-$i" 2>/dev/null; done |
	jq -r 'def live(name): .rows[] | select(.name | startswith(name));
	if .type == "host" then .state
	elif .type != "snapshot" then
		if .total_pages == 2 * .reserved_pages then "event" else "torn event" end
	elif .current then
		live("steady") as $row | live("total").live as $mapped |
		if $row.live <= 1064 and $row.live + ($row.doubt // 0) >= 990 and
			$mapped == 1048576 then "counters" else "wrong counters: \($row)" end
	elif [live("even").live] | unique | length == 1 then "snapshot"
	else "torn snapshot" end' | sort -u >seen
is "a busy host's copies are whole" "$(xargs <seen)" "counters event live snapshot"
folded --raw busy-20
like "with their stacks" "$out" 'hold 1000$'
tap_done
