#!/bin/bash
# SPDX-License-Identifier: MIT
# Who mapped what, against the program's own model of it.

# shellcheck source=tests/tools/account/account.bash
. "${top_srcdir:?}/tests/tools/account/account.bash"

three() { echo "$(made plain) $(made fixed) $(made moved)"; }
mapped_only() { sed -E 's|/[0-9a-z]+||g' <<<"$1"; }
first() { said '.findings[0] | "\(.kind) \(.holder)"'; }
play() { record -- "$mapper" "$@" </dev/null && look; }

stage -- "$mapper" model
look
is "threads that cut, replace and move mappings: each byte has its maker" "$(three)" "$reply"
is "and those of a signal handler are all gone" "$(made other)" 0/0
adds_up "that program" "$host"
"$heaptally" pack -o r.htp r.htr 2>/dev/null
kill -KILL "$host"
land
look
is "after SIGKILL the mappings are the same" "$(mapped_only "$(three)")" "$(mapped_only "$reply")"
like "and the reading is not said to be of the end" "$(said '.accounts[0].when')" "^at [0-9].*before it died"
look r.htp
is "and so are a pack's" "$(mapped_only "$(three)")" "$(mapped_only "$reply")"
play model
is "a reading from inside, at exit, is exact too" "$(three)" "${out#* }"

compile confine '' "$top_srcdir/tests/tools/run/confine.c" -D_GNU_SOURCE -ldl
if ./confine prctl kill deny '' >/dev/null; then
	record -- ./confine prctl errno deny "$(numbers ioctl)" "$mapper" model </dev/null
	look
	is "and so is one without PAGEMAP_SCAN" "$(three)" "${out#* }"
	record -- ./confine prctl kill deny "$(numbers process_vm_readv shmctl mincore)" "$mapper" raw </dev/null
	look
	near "a process under a filter reads its memory as a file" "$(part live)" $((16 * MIB)) "$MIB"
	rm r.htr
	try ./confine prctl kill deny "$(numbers process_vm_readv mincore)" \
		"$heaptally" run -o r.htr -- "$mapper" raw </dev/null
	look
	is "also under one that we never saw, and so does run" "$status $(said '.accounts[0].limits')." "0 ."
else
	skip "this kernel has no seccomp filters"
fi

# spoil SECTION OFFSET NUMBER: of a copy of the recording, and explains that.
spoil() {
	cp r.htr bad.htr
	poke bad.htr $(($(od -An -tu8 -j $((24 + $1 * 16)) -N 8 r.htr) + $2)) "$3"
	run explain bad.htr
}
spoil 26 0 4000000
failed "a count of mappings that is too high" 1 "the mappings' size is wrong"

play failures
is "calls that fail keep their errno, and change nothing" "$status $(made plain)" "0 $((4 * MIB))/0"

play kinds
is "a file weighs what is in RSS, not what is cached" "$(made plain file)" $((16 * MIB))/$((2 * MIB))
is "so does shared memory" "$(made other shared)" $((10 * MIB))/$((4 * MIB))
is "shmat() and shmdt()" "$(made by_segment shared)" $((6 * MIB))/$((6 * MIB))
is "sbrk() and brk()" "$(made by_break)" $((8 * MIB))/$((8 * MIB))
between "which is not taken for the allocator's" "$(part free_but_kept)" 0 "$MIB"

if "$mapper" reserved </dev/null &>/dev/null; then
	play reserved
	if [[ $(said '.accounts[0].limits') == *"shared out"* ]]; then
		is "an old kernel's terabyte is shared out" "$(part mappings)" $((8 * MIB))
	else
		is "two halves of a reserved terabyte are told apart" "$(made plain) $(made fixed)" \
			"$((1 << 39))/$((6 * MIB)) $((1 << 39))/$((2 * MIB))"
	fi
else
	skip "no terabyte can be reserved here"
fi

play stacks
is "threads' stacks: explain names who made the threads" "$(first)" "resident spawn"
near "they weigh what was touched" "$(part stacks)" $((42 * MIB)) $((2 * MIB))
near "a stack that the program supplied stays its mapping" "$(part mappings)" $((3 * MIB)) "$MIB"
play dead-stacks
between "dead threads' stacks don't claim what took their place" "$(part stacks)" 0 $((2 * MIB))
near "which is live" "$(part live)" $((80 * MIB)) "$MIB"

# Twenty lines call it once each, and then one line twenty times.
for separator in $'\n' ' '; do
	calls=
	for _ in {1..20}; do calls+="grab();$separator"; done
	compile callers "#include <string.h>
#include <sys/mman.h>
void grab(void) { memset(mmap(0, 2 << 20, 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1, 2 << 20); }
int main(void) { $calls }" -g
	record -- ./callers
	look
	like "a maker with many callers is blamed for them all" \
		"$(first) $(said '.findings[0].text')" "^resident grab .* 40.0 MiB is anonymous memory in 20 mappings"
done
like "calls from one line are one row of the summary, though none was to malloc()" "$err" " 20  anonymous +grab"

stage -- "$mapper" after-stack
look
land
is "and a reading touches no page of what is there now" "$status" 0

play small-steps
is "20,000 calls of sbrk() take one record" "$(made by_small_steps | cut -d/ -f1) $(said '.accounts[0].mappings_lost')" "20480000 0"
is "a private mapping of /dev/zero is anonymous" "$(made plain)" $((8 * MIB))/$((8 * MIB))
play small-stack
is "a handler may map on a small signal stack" "$status" 0

for scene in anonymous shared; do
	play "$scene"
	is "$scene memory: explain names its maker first" "$(first)" "resident plain"
	like "and so does the summary" "$err" "^ 40.0 MiB +9.% +40.0 MiB +[0-9]+  $scene +plain"
done
record -O max-mappings=45 -- "$mapper" model </dev/null
like "a full table is said" "$(tr -s ' \n' ' ' <<<"$err")" "[0-9]+ mappings found no room.*raise max-mappings"
record -O max-mappings=off -- "$mapper" anonymous </dev/null
look
is "with none, the gauges still tell of the gap" "$(first) $(said .accounts)" "resident null null"
run explain --account r.htr
failed "and there is no account" 1 "no account of RSS"

rm -rf tree
run run --children -o tree/ -- "$mapper" forked </dev/null
for file in tree/*.htr; do
	look "$file"
	[[ $file == *-"$out".htr ]] && parent=$(made plain shared) || child=$(made '[inherited]' shared)
done
is "a forked child inherits its parent's mappings" "$child" $((32 * MIB))/$((32 * MIB))
is "and changes only its own" "$parent" $((40 * MIB))/0
tap_done
