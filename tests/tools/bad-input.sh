#!/bin/bash
# SPDX-License-Identifier: MIT
# Each command gives a bad file one line and status 1.
# shellcheck source=tests/tools/hosts.bash
. "${top_srcdir:?}/tests/tools/hosts.bash"

start record=good.htr "count nodes 5" sample
dismiss "$pid"

: >empty
head -c 20 good.htr >stub
head -c $(($(wc -c <good.htr) / 2)) good.htr >half
seq 2000 >foreign
cp good.htr newer && poke newer 8 99
cp good.htr corrupt && poke corrupt 24 4294967295
mkdir folder
mkfifo fifo
echo old >kept

while read -r file cause; do
	run cat "$file"
	failed "cat $file" 1 "$file: .*($cause)"
	run diff good.htr "$file"
	failed "diff $file" 1 "$file: "
	run top "$file"
	failed "top $file" 1 "$file: .*($cause)"
	run export --format=mpl "$file" -o kept
	failed "export $file" 1 "$file: .*($cause)"
done <<-'END'
	absent No such file
	empty empty
	stub cut
	half cut
	foreign not a .*recording
	newer newer
	corrupt corrupt
	folder directory
	fifo pipe
	/dev/zero device
END
is "the output file is untouched" "$(<kept)" old

cp good.htr secret && chmod 0 secret
run_unprivileged cat secret
failed "an unreadable file" 1 "Permission denied"
run cat $'a\nb\e'
failed "a name with controls" 1 'a\\012b\\033: '

# Damage that the reader accepts gives absurd figures, which must do no harm.
start +record=rich.htr,history=2,timeline=2,events=8,max-purposes=2,max-gauges=1,\
max-sources=1,max-spaces=1,max-cpus=1,sample-bytes=all,max-sites=8,max-live=8,\
stack-space=64K,string-space=64K "map 9" "count nodes 5" "gauge depth 1" sample \
	"time 1" "gc-start full 8" "gc-end 4" "hold left 64" sample "time 2" sample
slay "$pid"
mapfile -t used < <(od -Ad -tu4 -w4 -v rich.htr | awk '$2 { print $1 + 0 }')
values=(0 1 2147483647 2147483648 4294967295)
RANDOM=1 accepted=0 harm=''
for ((round = 0; round < ${DAMAGE_ROUNDS:-40}; round++)); do
	cp rich.htr damaged
	for _ in 1 2 3; do
		at=$((used[RANDOM % ${#used[@]}] + RANDOM % 2 * 4))
		poke damaged "$at" "${values[RANDOM % ${#values[@]}]}"
	done
	run top --baseline=rich.htr damaged
	accepted=$((accepted + (status == 0)))
	[[ $status == 0 || $status/$(wc -l <.err) == 1/1 ]] &&
		[[ ${out//$'\n'/}${err//$'\n'/} != *[[:cntrl:]]* ]] ||
		harm+="round $round: status $status: $err; "
done
none "top shows a damaged recording as text, or gives a cause" "$harm"
ok "and some of those it did show" test "$accepted" -gt 0

start record=auto "count nodes 6"
cp half "$HEAPTALLY_DIR/half.htr"
cp foreign "$HEAPTALLY_DIR/notes"
run list
like "list goes on past a bad recording" "$out" "^ *$pid +live"
is "and names only that" "$status ${err%%.htr: *}" \
	"1 heaptally: $HEAPTALLY_DIR/half"
run export --all
is "so does --all" "$status $(live nodes)" "1 6"
run cat "$pid"
is "cat is not troubled by it" "$status/$err" 0/

start record=shrinks.htr
"$heaptally" export --every 10ms "$pid" -o last 2>"$tmp/.err" &
follower=$!
reap "$follower"
await test -s last
truncate -s 100 shrinks.htr
ended "$follower"
out='' err=$(<"$tmp/.err")
failed "a file that shrinks while it is followed" 1 "shrinks.htr: "

tap_done
