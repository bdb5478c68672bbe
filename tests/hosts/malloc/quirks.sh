#!/bin/bash
# SPDX-License-Identifier: MIT
# Allocators with quirks, and the calls that libc builds on malloc and free.
# shellcheck source=tests/tools/run/run.bash
. "${top_srcdir:?}/tests/tools/run/run.bash"

pool=("$top_srcdir/tests/hosts/malloc/pool.c" -D_GNU_SOURCE -fno-builtin)
# Each round makes 5 blocks, of 16 + 16 + 16 + 48 + 112 usable bytes in the pool.
program='#include <stdio.h>
#include <stdlib.h>
#include <string.h>
__attribute__((weak)) void free_sized(void *, size_t);
__attribute__((weak)) void free_aligned_sized(void *, size_t, size_t);
int main(int argc, char **argv) {
	const char unended[2] = "ab";
	for (int left = atoi(argv[1]); left--;) {
		char *whole = strdup("whole"), *cut = strndup(unended, 2);
		char *brief = strndup("brief", -1), *grown = reallocarray(NULL, 4, 10);
		grown = reallocarray(strcpy(grown, "grown"), 10, 10);
		fprintf(stderr, "%s %s %s %s\n", whole, cut, brief, grown);
		free_sized ? free_sized(whole, 6) : free(whole);
		free_aligned_sized ? free_aligned_sized(cut, 1, 3) : free(cut);
		free(brief);
		free(grown);
	}
}'
compile plain "$program" -fno-builtin
compile own "$program" "${pool[@]}"
compile pool.so '' "${pool[@]}" -DSTRINGS -shared -fPIC
compile late.so '' "${pool[@]}" -DLATE -shared -fPIC

record -q -O sample-bytes=all -- ./plain 1
is "over libc, they give what they should" "$status $err" "0 whole ab brief grown"
is "and are sampled in their caller" "$(stacks_hold ';main(;[^;]*\])? [0-9]+$' allocated)" \
	$((6 + 3 + 6 + 40 + 100))

# Like every linker for arm64, lld binds a weak function's address before its call.
if [[ $(uname -m) == aarch64 ]] || have ld.lld; then
	lazy=("-Wl,-z,lazy" -fno-builtin)
	[[ $(uname -m) == aarch64 ]] || lazy+=(-fuse-ld=lld)
	compile lazy "$program" "${lazy[@]}"
	record -q -- ./lazy 1
	is "a function that a program has seen to exist can be called" "$status" 0
	compile lazy '__attribute__((weak)) void *_Znwm(unsigned long);
int main(void) { return _Znwm && !_Znwm(8); }' "${lazy[@]}"
	record -q -- ./lazy
	is "and so can an operator" "$status" 0
fi

record -- env LD_PRELOAD="$PWD/pool.so" ./plain 0
idle=$(calls) added=$(total 6) live=$(total 4)
record -- env LD_PRELOAD="$PWD/pool.so" ./plain 100
is "an allocator's own strdup and strndup are counted" \
	"$(($(calls) - idle)) $(($(total 6) - added)) $(($(total 4) - live))" \
	"500 $((100 * (3 * 16 + 48 + 112))) 0"
is "with no warning of late sizes" "$(grep -c 'gives no sizes' <<<"$err")" 0

record -- env LD_PRELOAD="$PWD/late.so" ./plain 100
is "a malloc_usable_size that allocates" "$status $(total 7)" "0 20800"
like "is told of if it starts late" "$err" "gives no sizes before its constructor"

# glibc 2.43's mapped chunks have 8 bytes of overhead, and earlier ones' 16.
for overhead in 8 32; do
	compile glibc.so '' "${pool[@]}" -DOVERHEAD=$overhead -shared -fPIC
	record -- env LD_PRELOAD="$PWD/glibc.so" ./plain 100
	is "a glibc whose chunks have $overhead bytes of overhead" \
		"$status $(total 7)" "0 20800"
done

record -q -- ./own 1
is "a malloc in the program keeps its own blocks" "$status ${err##*$'\n'}" \
	"0 whole ab brief grown"

tap_done
