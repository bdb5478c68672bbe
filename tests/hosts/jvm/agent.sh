#!/bin/bash
# SPDX-License-Identifier: MIT
# The host as an agent, from the start or attached later; and a JVM that is killed.

# shellcheck source=tests/hosts/jvm/jvm.bash
. "${top_srcdir:?}/tests/hosts/jvm/jvm.bash"

options=record=r.htr,budget=off,sample-bytes=32K

# begin JAVA-ARGUMENT...: as launch, with no heaptally.
begin() {
	rm -f r.htr .to .from
	mkfifo .to .from
	java "$@" <.to >.from 2>.summary &
	pid=$!
	reap "$pid"
	exec {feed}>.to {from}<.from
	read -r -t 60 -u "$from" reply
}

# attach ARGUMENT: prints the agent's return code.
attach() {
	jcmd -J-XX:TieredStopAtLevel=1 "$pid" JVMTI.agent_load "$agent" "$1" |
		sed -n 's/^return code: //p'
}

is_swept() { (($(held Subject.churn) < mib && $(held Subject.keep) > 0)); }
has_samples() { (($(stacks_hold Subject.churn allocated) > 0)); }

try java "-agentpath:$agent=$options" "${fair[@]}" Subject keep garbage collect
is "-agentpath: it runs, and says nothing" "$status$err" 0
near "-agentpath: the holder" "$(held Subject.keep)" "$(said keep)" 12
like "-agentpath: collections have a cause" "$(events '.[].reason')" '^System.gc\(\)$'
is "-agentpath: the exit is noted" "$(about state r.htr)" exited
between "-agentpath: RSS" "$(gauge rss)" $((64 * mib)) $((4096 * mib))

begin "-agentpath:$agent" Subject wait
like "with no options, the recording is in the usual folder" \
	"$("$heaptally" list 2>&1)" "^ *$pid +live +java"
land

try java "-agentpath:$agent=sample-bites=1M" Subject little
like "a bad option is named" "$err" '^heaptally: sample-bites: unknown option'
is "and the program does not run" "$status$(said little)" 1
try java "-agentpath:$agent=record=absent/r.htr" Subject little
like "so is a file that can't be made" "$err" '^heaptally: .*absent/: No such file'

cp "$agent" other.so
jvm '' "-agentpath:$tmp/other.so=record=other.htr" Subject keep collect
like "a second sampling agent is told of" "$err" "another agent has the JVM's allocation sampler"
between "and the heap is still counted" "$(held 'not sampled')" "$(said keep)" $((128 * mib))
jvm '' "-agentpath:$agent" Subject little
like "run and -agentpath together record once" "$status $err" '^0 .*recorded already'

if have jcmd; then
	begin "${fair[@]}" Subject early wait keep garbage collect wait
	is "attach: options that jcmd has cut are refused" "$(attach "$options")" 1
	like "attach: with the remedy" "$(<.summary)" 'unless it gets them in quotes'
	is "attach: then it works" "$(attach "\"$options\"")" 0
	like "attach: it says what it could not see" "$(<.summary)" \
		'recording to .*r.htr; the [0-9.]+ MiB .* no stacks, and malloc'
	is "attach: only once" "$(attach '"record=again.htr"')" 2
	proceed
	ok "attach: the dead are swept while the program is idle" await is_swept
	slay "$pid"
	near "attach: a later holder, after a kill" "$(held Subject.keep)" $((64 * mib)) 12
	is "attach: an earlier one has no stack" "$(held Subject.early)" 0
	between "attach: but its bytes show" "$(held 'not sampled')" $((16 * mib)) $((48 * mib))
fi

launch --host=jvm -o r.htr -O sample-bytes=off,profile=on -- java Subject trickle
is "sample-bytes=off takes no sample" "$(stacks_hold Subject allocated)" 0
run set r.htr sample-bytes=32K
ok "set switches sampling on" await has_samples
echo >&"$feed"
land

launch --host=jvm -o r.htr -O budget=off,sample-bytes=32K -- \
	java "${fair[@]}" Subject keep garbage collect wait
ok "a sweep needs no exit" await is_swept
kill -KILL "${reply#waiting }"
land
is "SIGKILL: run passes it on" "$status" 137
near "SIGKILL: the holder is there" "$(held Subject.keep)" $((64 * mib)) 12
like "SIGKILL: and in the summary" "$err" 'Subject\.keep'

tap_done
