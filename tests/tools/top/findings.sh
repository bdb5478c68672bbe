#!/bin/bash
# SPDX-License-Identifier: MIT
# top's findings are those of explain, in plain text and on a terminal.
# shellcheck source=tests/tools/terminal.bash
. "${top_srcdir:?}/tests/tools/terminal.bash"
# shellcheck source=tests/tools/top/stacks.bash
. "$top_srcdir/tests/tools/top/stacks.bash"

# Wrapping moves only white space.
letters() { tr -d ' \n'; }
findings() { sed '1,/^FINDINGS/d; /^ *[0-9] [a-z]* .*? help/,$d; /^status /,$d'; }
explained() { "$heaptally" explain "$1" 2>/dev/null | letters; }
shows_all_of() { [[ $(screen | findings | letters) == "$(explained "$1")" ]]; }

start record=live.htr,sample-bytes=all,budget=off "count big 512" sample \
	"hold left 3145728"
open "$heaptally" top --every=20ms live.htr
shows "the overview ends with a finding" "STACK.*;FINDINGS.*;[a-z]+ +[^;]*"
press 5
shows "they have a tab" "^[^;]*;Memory[^;]*;;FINDINGS.*hold_left"
tell "$pid" "hold right 67108864"
shows "they follow the host" "FINDINGS.*hold_right"
slay "$pid"
shows "to its end" "FINDINGS;fate "
ok "when they are those of explain" await shows_all_of live.htr
for width in 120 45 31; do
	resize "$width" 60
	ok "none is cut at $width columns" await shows_all_of live.htr
done
resize 40 8
ok "a short screen starts at the first" await matches "FINDINGS;fate "
press End
ok "and scrolls" await lacks ";fate "
resize 80 40
press 1
shows "the overview has the most important" "FINDINGS +press 5 for all;fate "
ok "and not the least" lacks ";peak "

run top live.htr
is "plain text has them all, last" "$(findings <<<"$out" | letters)" \
	"$(explained live.htr)"
like "and they are several" "$(findings <<<"$out" | cut -c1-9 | xargs)" '^fate .*peak'
open "$heaptally" top --plain live.htr
shows "on a terminal" "status 0"
none "plain text wraps between words" \
	"$(tmux capture-pane -p -J -t test | findings | sed 's/ *$//' | awk 'length > 80')"

record pinned.htr,census=every <<<'1|64|heap|a||make,a.c,1'
run top pinned.htr
is "a census has its findings too" "$(findings <<<"$out" | letters)" \
	"$(explained pinned.htr)"

record named.htr <<<$'1|1048576|heap|a||\e[2J\e]2;owned\a'"$(printf '漢%.0s' {1..60}),a.c,1"
run top named.htr
like "a name is made safe" "$(findings <<<"$out")" '\\033\[2J\\033\]2;owned\\007'
open "$heaptally" top named.htr
shows "on the screen too" 'FINDINGS.*\\033\[2J'
press 5
ok "where a wide one wraps whole" await shows_all_of named.htr

record unseen.htr,sample-bytes=64K <<<'1|3145728|heap|unseen|'
open "$heaptally" top unseen.htr
shows "the overview says what the stacks are scaled to" "not sampled\];Scaled to"
press 4 Enter
shows "a made-up holder opens to what it means" "no sampled stack stands for them"
ok "and to no frame" lacks "#0"

tap_done
