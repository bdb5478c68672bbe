#!/bin/bash
# SPDX-License-Identifier: MIT
# export --every, of hosts, folders and --all, as hosts come and go.
# shellcheck source=tests/tools/hosts.bash
. "${top_srcdir:?}/tests/tools/hosts.bash"

follow() {
	"$heaptally" export --every 20ms "$@" 2>follower.err &
	follower=$!
	reap "$follower"
}
# shows FILE VALUE...: each host's count of nodes is there, in order.
shows() { [[ -e $1 && $(live nodes "$(<"$1")" | xargs) == "${*:2}" ]]; }

for end in slay dismiss; do
	start record=auto "count nodes 1"
	follow "$pid" -o "$end"
	ok "the file appears" await shows "$end" 1
	tell "$pid" "count nodes 1"
	ok "it follows the host" await shows "$end" 2
	kill -STOP "$follower"
	tell "$pid" "count nodes 1"
	"$end" "$pid"
	kill -CONT "$follower"
	ended "$follower"
	is "$end: it ends with the last values" \
		"$status $(live nodes "$(<"$end")")" "0 3"
	like "$end: and says why" "$(<follower.err)" "last values"
done

run export --all
is "--all leaves out the dead" "$status/$out" 0/
like "and says that there is none" "$err" "no live hosts"

mkdir o
follow --all -o o/all
ok "--all starts with no host" await shows o/all
start record=auto "count nodes 10"
first=$pid
start record=auto "count nodes 20" sample
ok "hosts come" await shows o/all 10 20
slay "$first"
ok "and go" await shows o/all 20

mv o away
ok "a failure is told" await grep -q "can't write o/all" follower.err
sleep 0.2
mkdir o
ok "and outlived" await grep -q "up to date again" follower.err
is "with a line each" "$(wc -l <follower.err)" 2
kill "$follower"
ended "$follower"
is "SIGTERM leaves one whole file" \
	"$status $(ls -A o) $(live nodes "$(<o/all)")" "143 all 20"

run export --every 20ms --all -o absent/file
failed "a failure in the first round" 1 "No such file"
timeout 60 env --default-signal=PIPE "$heaptally" export --every 1ms "$pid" |
	grep -m 3 -c "^heaptally - version" >rounds
is "rounds go to a pipe until it closes" "${PIPESTATUS[0]} $(<rounds)" "141 3"

run export --format=mpl "$pid"
like "--format picks the format" "$out" "^  nodes +20 \(0%\) \(= 20 - 0\)"

mkdir folder
start record=folder/a.htr "count nodes 1"
first=$pid
echo damaged >folder/bad.htr
follow folder -o many
ok "a folder is followed" await shows many 1
start record=folder/b.htr "count nodes 2"
ok "new members join" await shows many 1 2
slay "$first"
tell "$pid" "count nodes 1"
ok "and dead ones stay" await shows many 1 3
is "a damaged one is named once" "$(grep -c bad.htr follower.err)" 1
kill "$follower"
ended "$follower"

first=$pid
start record=c.htr "count nodes 5"
follow "$first" "$pid" -o two
ok "two hosts are followed" await shows two 3 5
slay "$first"
tell "$pid" "count nodes 1"
ok "past the end of one" await shows two 3 6
dismiss "$pid"
ended "$follower"
is "until both are gone" "$status $(live nodes "$(<two)" | xargs)" "0 3 6"

tap_done
