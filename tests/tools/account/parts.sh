#!/bin/bash
# SPDX-License-Identifier: MIT
# The parts of RSS, against /proc/PID/smaps and what the program says it holds.

# shellcheck source=tests/tools/account/account.bash
. "${top_srcdir:?}/tests/tools/account/account.bash"

heap() { said '.accounts[0].parts | .live + .pinned_waste + .free_but_kept'; }

for library in "" libjemalloc.so.2 libmimalloc.so.2 libtcmalloc_minimal.so.4; do
	[[ -z $library ]] || have_library "$library" || continue
	name=${library#lib} name=${name%%[._]*} name=${name:-glibc}
	LD_PRELOAD=$library stage -- "$heaps" pinned
	look
	adds_up "$name" "$host"
	is "$name: is known, and its mappings are not the program's" \
		"$(said '.accounts[0].allocator') $(part mappings)" "$name 0"
	is "$name: pinned pages are not called another's than the heap's" \
		"$(said '[.findings[].text | select(test("not the heap"))] | length')" 0
	near "$name: live" "$(part live)" "$reply" $((reply / 20))
	# A survivor lies on one page or two, and no two share one if pages are small.
	between "$name: pinned waste" "$(part pinned_waste)" $((16 * MIB)) $((72 * MIB))
	near "$name: files, with the static data" "$(part files)" \
		$(($(kernel_rss "$host" ' /') - $(kernel_rss "$host" 'heaptally-malloc|[.]htr|heaptally-new|deleted') + 8 * MIB)) $((3 * MIB))
	between "$name: ours has the recording" "$(part ours)" "$(kernel_rss "$host" ' rw-s ')" $((16 * MIB))
	land

	LD_PRELOAD=$library stage -- "$mapper" raw
	look
	near "$name: a raw mmap is unexplained" "$(part unexplained)" $((40 * MIB)) "$MIB"
	near "$name: and the blocks beside it are live" "$(part live)" $((16 * MIB)) "$MIB"
	like "$name: explain says so" "$(said '.findings[0].text')" "40\.. MiB, is unexplained.*raw mmap"
	land

	have python3 || continue
	LD_PRELOAD=$library stage -- python3 -c 'import os, sys
held = [bytes([i % 256]) * (i % 900) for i in range(100000)][::7]
print(os.getpid(), flush=True)
sys.stdin.read()'
	look
	adds_up "$name: python3" "$host"
	land
done

stage -- "$heaps" kept
look
near "glibc's free pages are its [heap]" "$(part free_but_kept)" "$(kernel_rss "$host" '.heap.$')" $((2 * MIB))
like "and explain says what returns them" "$(said '.findings[] | select(.kind == "resident") | .text')" \
	"is free but kept by the allocator.*malloc_trim"
whole=$(heap)
land
like "the summary has each part" "$(sed -n '/^The .* resident at the end/,+8s/^.*%  //p' <<<"$err" | paste -sd,)" \
	"^live,pinned waste,free but kept,mappings,stacks,files,ours,unexplained$"

run explain --account r.htr
like "and so has explain --account" "$out" "%  free but kept$"

record -- "$heaps" untouched </dev/null
look
near "a block that was never written to is not live" "$(part live)" $((8 * MIB)) $((3 * MIB))

compile half '#include <stdlib.h>
#include <string.h>
void *volatile kept;
int main(void) { kept = memset(malloc(100000), 1, 50000); }'
record -q -O pins=all -- ./half
look
near "nor is a small part of one, where every window is watched" "$(part live)" 50000 $((3 * $(getconf PAGESIZE)))

# These free their rows just before they exit, which otherwise puts the findings at the peak.
for mode in '' first; do
	record -q -- "$top_builddir/examples/pinned" $mode
	look
	is "pinned $mode: the findings say once what would return the free pages" \
		"$(said '[.findings[].text | select(test("malloc_trim"))] | length')" 1
done

record -O pins=off -- "$heaps" kept </dev/null
look
near "without pins the allocator has as much" "$(heap)" "$whole" "$MIB"
like "and the summary says what it can't split" "$err" "%  pinned or free$"
record -O pins=off,exact=0 -- "$heaps" kept </dev/null
look
is "nor is live made up without counters" "$(said '.accounts[0].split') $(part live)" "none 0"

# A pack takes no reading of its own, so it shows what a kill would leave.
stored() {
	"$heaptally" pack -o now.htp "$1" 2>/dev/null && look now.htp &&
		(($(said '.accounts[0].parts.mappings // 0') >= $2))
}

stage -- "$mapper" anonymous
ok "run reads a program that idles" await stored r.htr $((40 * MIB))
kill -KILL "$host"
land
look
is "so the reading is there after SIGKILL" "$(made plain)" $((40 * MIB))/$((40 * MIB))

if have python3; then
	script='import mmap, os, sys, time
held = [str(i) for i in range(400000)]
area = mmap.mmap(-1, 30 << 20)
area.write(bytes(30 << 20))
print(os.getpid(), flush=True)
while True:
	time.sleep(0.01)
	bytes(4000)'
	rm -rf tree
	# shellcheck disable=SC2016 # the inner shell expands it
	launch --children -o tree/ -- sh -c 'python3 -c "$0"; :' "$script"
	file=$(echo tree/*-"$reply".htr)
	ok "a child reads itself" await stored "$file" $((50 * MIB))
	look "$file"
	adds_up python3 "$reply"
	kill -KILL "$reply"
	land
	look "$file"
	between "and that outlasts SIGKILL too" "$(part mappings)" $((50 * MIB)) $((70 * MIB))
fi
tap_done
