#!/bin/bash
# SPDX-License-Identifier: MIT
# top on a real terminal.
# shellcheck source=tests/tools/terminal.bash
. "${top_srcdir:?}/tests/tools/terminal.bash"

open "$heaptally" top --every=50ms
shows "with no target and no host, it waits" "No hosts yet"
start +record=auto,name=first "count lone 1"
first=$pid
shows "a host comes into the picker" "$first +live +first +4.00 KiB"
start +record=auto,name=second,sample-bytes=all,budget=off "map 1024" \
	"count big 512" "count gone 768" sample "count gone -768" "time 1" \
	"count busy 128" "gc-start full 512" "gc-end 128" "hold left 3072" \
	"hold right 1024"
shows "the newest is on top" "$pid +live +second.*$first +live +first"
press Enter
shows "the cursor stayed with its host" "^first +pid $first +live"
press 3
shows "an empty tab says how to fill it" "No collections: .*htally_gc_start"
press 4
shows "so do the stacks" "No stacks: .*sample-bytes"
press l
shows "l goes back to the picker" "pick a host"
press Down Down Up Enter
shows "the overview has purposes, collections and stacks" \
	"^second .*;big +2.00 MiB .*;busy .*;gone .*;1 .* 30ms .*heap: full.*hold_left"
shows "and graphs" ";big [^;]*▇;"

tell "$pid" "count busy 896"
shows "it follows an idle host's counters" ";busy +4.00 MiB .*;big "
press s s s
shows "s sorts" "▾PEAK.*;busy .*;gone .*;big "
press r
shows "r reverses" "▴PEAK.*;big .*;gone .*;busy "
press b
shows "b sets a baseline" "Change +0 B since"
tell "$pid" "count big -256" "hold right 8192"
shows "against which rows change" ";big [^;]* -1.00 MiB"
shows "and stacks" "\+8.00 KiB +hold_right"
press B
ok "B clears it" await lacks CHANGE
press w
shows "w widens the graphs" "WHOLE RUN"

press p
shows "p pauses" "display paused"
tell "$pid" "count big 1792"
sleep 0.2
ok "and the figures stand" matches ";big +1.00 MiB"
press p
shows "until it resumes" ";big +8.00 MiB"

tell "$pid" "count busy -1023"
shows "a peak that only top saw stays" ";busy +4.00 KiB [^;]* 4.00 MiB "
tell "$pid" reset-peaks
shows "until the host resets its peaks" ";busy +4.00 KiB [^;]* 4.00 KiB "

press 4 Enter
shows "Enter opens a stack" "#0 +hold_left.*puppet.c:[0-9]+;.* main "
tell "$pid" "hold left 65536"
shows "which stays open as the order changes" "67.0 KiB.*#0 +hold_left"
press b - -
shows "- leaves fewer frames" "#0 +hold_left[^#]*$"
tell "$pid" "hold left 1024"
shows "and the baseline follows" "\+1.00 KiB +hold_left"
press + + B
shows "+ brings them back" "#0 +hold_left.*#2 "
press Enter v
shows "v changes the profile" "ALLOCATED"
press '?'
shows "? gives the keys" "Any key goes back"
press x 1
tell "$pid" "many 100"
shows "the overview tells what it left out" "and [0-9]+ more.*COLLECTION.*STACK"
press 2 End
shows "the purposes scroll" "mapped: heap"
press Home 1

resize 132 50
shows "a wide screen has every column" "LIVE +% +ALLOC/s +NET/s +.?PEAK"
resize 40 10
shows "a narrow one keeps the name, live and the sorted column" \
	";PURPOSE +LIVE +% +▴PEAK *;"
for size in "1 1" "3 2" "12 4" "200 3" "5 60"; do
	# shellcheck disable=SC2086 # two words
	resize $size
	press 2 End 3 4 Enter PageDown 5 End '?' x 1
	sleep 0.1
done
resize 80 24
shows "it outlives tiny sizes" "^second .*PURPOSE.* q quit"

slay "$pid"
shows "a death is told" "^second +pid $pid +died .*died without a clean exit"
shows "above the last values" "Memory +8.39 MiB"
press q
shows "q leaves the terminal as it was" "^status 0;+$"

wide=$(printf '漢%.0s' {1..40})
start $'record=auto,name=\e]2;x\a' $'count \e[2J\e]2;owned\a 4' \
	$'count \xc1\xae\xc2\x9b%n%s 3' $'count \u202ee\u0301 2' "count $wide 1"
open "$heaptally" top --every=50ms "$pid"
shows "controls in names are spelled out" \
	'^\\033\]2;x\\007 .*;\\033\[2J\\033\]2;owned\\007 .*;\\301\\256\\302\\233%n%s '
shows "so are overrides and combining marks" ';\\342\\200\\256e\\314\\201 '
is "the title was not set" \
	"$(tmux display -p -t test '#{m/r:^(x|owned)$,#{pane_title}}')" 0
is "a long, wide name keeps to its column" \
	"$(screen | grep -E '^漢|^\\301' | sed 's/ KiB.*//' |
		while IFS= read -r line; do wc -L <<<"$line"; done | uniq -c | wc -l)" 1
press C-c
shows "an interrupt restores the terminal" "status 130;"

open LC_ALL=C "$heaptally" top "$pid"
shows "an ASCII locale gets ASCII" 'vLIVE.*#;.*\\346\\274'
for term in dumb no-such-terminal; do
	open TERM=$term "$heaptally" top "$first"
	shows "TERM=$term gets plain text" "lone .*status 0"
done

open "$heaptally" export --format=perfetto "$first"
shows "export keeps a binary format off a terminal" "is binary.*status 1"

start record=shrinks.htr,interval=off
open "$heaptally" top --every=20ms "$pid"
shows "a host with no purposes" "mapped: heap"
truncate -s 100 shrinks.htr
shows "a file that shrinks ends it with a cause" \
	"^heaptally: [^;]*shrinks.htr: .*status 1"

# shellcheck disable=SC2016 # for the inner shell
open sh -c 'trap "" HUP; "$@"; echo $? >hung-up' - "$heaptally" top "$first"
shows "it runs with SIGHUP ignored" "^first "
tmux kill-session -t test
ok "and ends when the terminal does" await test -s hung-up

tap_done
