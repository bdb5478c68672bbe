#!/bin/bash
# SPDX-License-Identifier: MIT
# Finding hosts by path and by process id; cat and list.
# shellcheck source=tests/tools/hosts.bash
. "${top_srcdir:?}/tests/tools/hosts.bash"

# listed PID: its state and recording, in $out.
listed() { awk -v pid="$1" '$1 == pid { print $2, $8 }' <<<"$out"; }

run list
is "an absent folder lists nothing" "$status $(wc -l <<<"$out")" "0 1"
like "and says how to get a host there" "$err" "record=auto"

start record=auto,name=first "map 512" "count nodes 300" "count nodes -44"
first=$pid file=$HEAPTALLY_DIR/first-$pid.htr
run cat "$first"
is "cat needs no sample" "$status/$err/$(live nodes)" 0//256
is "it starts with the version" "${out%%$'\n'*}" "heaptally - version: 1.0"
tell "$first" "count nodes 128"
kill -STOP "$first"
run cat "$file"
is "a stopped host, by path" "$status/$err/$(live nodes)" 0//384
run list
like "list adds up its bytes" "$out" \
	"^ *$first +live +first +$(id -un 2>/dev/null) .* 1.50MiB +2.00MiB +$file$"

slay "$first"
run cat "$first"
is "a killed host, by id" "$status/$(live nodes)" 0/384
like "its state is on standard error" "$err" "first \(process $first\) died"
run list
is "list shows it dead" "$(listed "$first")" "died $file"
run list --live
none "--live leaves it out" "$(listed "$first")"

mkdir "a b"$'\n'c
start "record=$tmp/named.htr" "count nodes 7"
run cat "$pid"
is "an explicit path, by id" "$status/$(live nodes)" 0/7
run list
none "with HEAPTALLY_DIR, list looks only there" "$(listed "$pid")"
HEAPTALLY_DIR='' run list
is "without it, list finds the path" "$(listed "$pid")" "live $tmp/named.htr"
tell "$pid" close-files
run cat "$pid"
is "a host that closed its descriptors" "$status/$(live nodes)" 0/7
dismiss "$pid"
run cat named.htr
like "a clean exit" "$err" "has exited"

cd "a b"$'\n'c || exit 1
for take in fresh replacing; do
	start record=odd "count nodes 8"
	HEAPTALLY_DIR='' run list
	ok "a $take file in an odd folder" grep -Fq "$tmp/a b\\012c/odd" <<<"$out"
	[[ $take == replacing ]] || dismiss "$pid"
done
rm odd
run cat "$pid"
is "a recording that was deleted" "$status/$(live nodes)" 0/8
cd "$tmp" || exit 1

start record=auto,name=one "new record=$tmp/two.htr,name=two"
run cat "$pid"
is "several instances fail" "$status/$out" 1/
like "the first is listed" "$err" "/one-$pid.htr \(one, instance 0, live"
like "the second is listed" "$err" "/two.htr \(two, instance 1, live"

start record=auto,name=heir "count nodes 9"
set_pid "$file" "$pid"
run cat "$pid"
is "a live host wins over a dead one of its id" "$err/$(live nodes)" /9

start interval=off
run cat "$pid"
failed "a process that doesn't record" 1 "has no recording.*record=auto"
set_pid "$file" "$pid"
run list
is "a reused id is not live" "$(listed "$pid")" "died $file"
run cat "$pid"
like "and cat says that it is another's" "$err" "id $pid now is not the host"
rm "$file"

start record=auto,name=parent fork-raw
reap "$reply"
run cat "$reply"
failed "a child with its parent's mapping" 1 "has no recording"
slay "$pid"
run list
like "nor does it keep the parent alive" "$(listed "$pid")" "^died "

for id in 0 2147483647 99999999999999999999999; do
	run cat "$id"
	failed "process $id" 1 "no process $id"
done
cp named.htr 2147483647
run cat 2147483647
failed "a file named in digits" 1 "write ./2147483647"

start $'record=auto,name=a b\e[2J\xc1\xae'
run list
ok "names are safe, and one field" grep -Fq ' a\040b\033[2J\301\256 ' <<<"$out"

if ((EUID == 0)); then
	run_unprivileged cat "$pid"
	like "another user's host" "$status ${err//$'\n'/ }" "^1 .*no permission"
fi

jail=(unshare --user --map-root-user --mount --pid --kill-child --mount-proc)
if "${jail[@]}" true 2>/dev/null; then
	mkdir private
	# shellcheck disable=SC2016 # for the inner shell
	puppet=("${jail[@]}" sh -c 'mount -t tmpfs none private && exec "$0"'
		"${puppet[0]}")
	start record=private/r.htr "count nodes 11"
	inner=$(grep -ls "^PPid:.$pid$" /proc/[0-9]*/status | cut -d/ -f3)
	run cat "$inner"
	is "a host in a container" "$status/$(live nodes)" 0/11
	HEAPTALLY_DIR='' run list
	is "is listed with a path that works outside" "$(listed "$inner")" \
		"live /proc/$inner/root$tmp/private/r.htr"
	start record=auto,name=jailed
	run list
	is "its own id is marked" "$(listed ns:1)" \
		"live $HEAPTALLY_DIR/jailed-1.htr"
	run cat 1
	like "and is not taken for ours" "$status $err" "^1 .*another pid namespace"
else
	skip "no permission to make namespaces"
fi

tap_done
