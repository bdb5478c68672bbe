#!/bin/bash
# SPDX-License-Identifier: MIT
# The Python host's exact figures, against the interpreter's own.
# shellcheck source=tests/hosts/python/python.bash
. "${top_srcdir:?}/tests/hosts/python/python.bash"

blocks() {
	counters | awk '$1 $2 == "purposepymalloc" { sum += $4 / $3 } END { print sum }'
}

# Our two callbacks, and the environment, add a few blocks of their own.
classes_that_differ() {
	counters | awk 'FILENAME == "truth" && NF == 5 && $2 == ($1 + 1) * 16 {
			want[$2] = $4
		}
		$1 $2 == "purposepymalloc" {
			seen++
			if ((more = $4 / $3 - want[$3]) < -20 || more > 60)
				print $3, $4 / $3, want[$3]
		}
		END { if (seen != 32 || !want[64]) print "too few rows" }' truth -
}

# pymalloc prints no figures while it is hooked, so they are from a run alone.
size_classes() {
	local mode arenas ending
	for mode in pymalloc debug; do
		export PYTHONMALLOC=$mode
		for ending in exit kill; do
			"$python" "$here/pools.py" "stats-at-$ending" 2>truth
			arenas=$(awk '/^# arenas allocated current/ { print $NF }' truth)
			look -- "$here/pools.py" "$ending"
			none "$v, $mode, $ending: each class has pymalloc's own count" \
				"$(classes_that_differ)"
			near "$v, $mode, $ending: arenas are what is mapped" \
				"$(figure mapped pymalloc total)" $((arenas << 20)) $((1 << 20))
		done
		unset PYTHONMALLOC
	done
	like "$v: the kill is told" "$err" 'killed by signal 9'
}

to_the_block() {
	local script='import os, sys
kept = [None] * 50000
for i in range(int(sys.argv[1])):
    kept[i] = bytes(i % 400 + 2)
os.write(1, b"%07d" % sys.getallocatedblocks())
os._exit(0)' ours theirs
	look -- -c "$script" 00300
	ours=$(blocks) theirs=$((10#$out))
	look -- -c "$script" 50000
	is "$v: more blocks show as in sys.getallocatedblocks()" \
		$(($(blocks) - ours)) $((10#$out - theirs))
}

collections() {
	local generation truth
	look -- -c 'import gc
gc.disable()
before = [s["collections"] for s in gc.get_stats()]
kept = [[] for i in range(200000)]
for cycle in kept:
    cycle.append(cycle)
del kept, cycle
for generation in 2, 2, 1, 0, 0, 0:
    gc.collect(generation)
gc.enable()
kept = [[] for i in range(100000)]
gc.disable()
print(*(s["collections"] - n for s, n in zip(gc.get_stats(), before)), *before)'
	read -ra truth <<<"$out"
	for generation in 0 1 2; do
		between "$v: collections of generation $generation are gc's own" \
			"$(figure gc-kind "gen$generation" collections)" "${truth[generation]}" \
			$((truth[generation] + truth[generation + 3]))
	done
	between "$v: the cycles that went are pages reclaimed" \
		"$(figure gc-kind gen2 reclaimed-pages)" 4000 5500
}

at_the_recursion_limit() {
	look -- -c 'import gc
def down():
    try:
        down()
    except RecursionError:
        chain = []
        for i in rounds:
            chain = [chain, []]
rounds = range(50000)
down()
print(sum(s["collections"] for s in gc.get_stats()))'
	between "$v: collections count at the recursion limit too" \
		"$(figure gc collections)" $((out - 12)) "$out"
}

before_finalization() {
	local fill='kept = [bytes(367) for i in range(50000)]' how
	for how in 'pass' 'raise SystemExit(3)' 'import atexit; atexit._run_exitfuncs()' \
		'import atexit; atexit._clear()'; do
		look -- -S -c "$how" && look -- -S -c "$fill; $how"
		near "$v: the heap is as it was before finalization, after $how" \
			"$(figure purpose pymalloc 400)" 20000000 200000
	done
	look -- -c "import atexit; atexit._run_exitfuncs(); $fill"
	near "$v: exit handlers that run early don't end the recording" \
		"$(figure purpose pymalloc 400)" 20000000 200000
	look -- -c "$fill; raise SystemExit(3)"
	like "$v: the exit status is the real one" "$status $err" '^3 .*status 3'
	like "$v: the summary has both heaps" "$err" 'live .* in malloc, .* in pymalloc'
	run check --max-live=15M r.htr
	is "$v: and so does check" "$status" 3
}

one_sum() {
	look -- -c 'small = [bytes(367) for i in range(50000)]
large = [b"x" * int(20000) for i in range(1000)]'
	near "$v: the peak is of both heaps" "$("$heaptally" explain --json r.htr 2>/dev/null |
		jq '.findings[] | select(.kind == "peak").bytes')" 42000000 2000000
	like "$v: and the account of RSS has both as live" "$err" '^ *(39|4[012])\.[0-9] MiB .* live$'
	between "$v: malloc's mapped leaves the arenas out" \
		"$(figure mapped malloc total)" 20000000 32000000
}

# Then pymalloc asks malloc for the block that was already counted as its own.
no_arena() {
	compile refuse.so '#define _GNU_SOURCE
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>
void *mmap(void *at, size_t size, int rights, int flags, int fd, off_t offset) {
	static int arenas;
	if (size == 1 << 20 && flags == (MAP_PRIVATE | MAP_ANONYMOUS) && ++arenas > 6)
		return MAP_FAILED;
	return (void *)syscall(SYS_mmap, at, size, rights, flags, fd, offset);
}
void *mmap64(void *, size_t, int, int, int, off_t) __attribute__((alias("mmap")));' -shared -fPIC
	LD_PRELOAD=$PWD/refuse.so look -- -c 'kept = [bytes(367) for i in range(30000)]'
	near "$v: with no arena to be had, each block is counted once" \
		$(($(figure purpose pymalloc 400) / 400 + $(figure purpose malloc 256-512) / 408)) 30000 700
	between "$v: and most by malloc" "$(figure purpose pymalloc 400)" 1 $((6 << 20))
}

children() {
	look --children -- -c 'import os
kept = [bytes(367) for i in range(50000)]
child = os.fork()
if not child:
    del kept[25000:]
    more = [bytes(287) for i in range(10000)]
else:
    print(os.waitpid(child, 0)[0])'
	mv "r.$out.htr" r.htr
	near "$v: a forked child may free its parent's objects" \
		"$(figure purpose pymalloc 400)" 10000000 200000
	between "$v: its arenas count once" "$(figure mapped pymalloc total)" 14000000 28000000
	near "$v: its own objects count too" "$(figure purpose pymalloc 320)" 3200000 100000
}

each_python size_classes to_the_block collections at_the_recursion_limit \
	before_finalization one_sum no_arena children
tap_done
