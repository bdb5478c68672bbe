#!/bin/bash
# SPDX-License-Identifier: MIT
# Pins over four allocators, against the program's own census of every page.
# shellcheck source=tests/tools/run/run.bash
. "${top_srcdir:?}/tests/tools/run/run.bash"

have jq || tap_done
compile pinner "$(<"$top_srcdir/tests/hosts/malloc/pinner.c")" -O1 -g -pthread
declare -A live waste

# study [RECORDING]: takes the truth from the last run, and our answer.
study() {
	local name bytes rest
	while read -r name bytes rest; do
		live[$name]=$bytes waste[$name]=$rest
	done <<<"$out"
	"$heaptally" pages --json "${1:-r.htr}" >pages.json 2>/dev/null
}

# near NAME FILTER TRUTH PERCENT
near() {
	local got
	got=$(jq "def of(f): .types[] | select(.name == f); $2" pages.json)
	echo "# $1: $got for $3"
	between "$1 is within $4%" "${got:-0}" $(($3 * (100 - $4) / 100)) $(($3 * (100 + $4) / 100))
}

# compare WHAT PERCENT PERCENT-FOR-THE-LESSER-HOLDERS
compare() {
	is "$1: keep_key pins the most" \
		"$(jq -r '.types | max_by(.pinned_waste_bytes).name' pages.json)" keep_key
	near "$1: its waste" 'of("keep_key").pinned_waste_bytes' "${waste[keep_key]}" "$2"
	near "$1: its live bytes" 'of("keep_key").live_bytes' "${live[keep_key]}" "$2"
	near "$1: all waste" .waste_bytes "${waste[all]}" "$2"
	near "$1: a realloc's waste" 'of("keep_session").pinned_waste_bytes' \
		"${waste[keep_session]}" "$3"
	near "$1: aligned blocks" 'of("load_table").live_bytes' "${live[load_table]}" "$3"
	is "$1: nothing freed is left, and nothing lost" \
		"$(jq '[.types[] | select(.name == "parse_row" or .name == "work")] +
			[.sample.objects_lost] | . == [0]' pages.json)" true
}

for allocator in '' libjemalloc.so.2 libmimalloc.so.2 libtcmalloc.so.4; do
	[[ $allocator == *mimalloc* ]] && ! loads "$allocator" && allocator=libmimalloc.so.3
	[[ -z $allocator ]] || have_library "$allocator" || continue
	name=${allocator%%.*}
	name=${name:-libc}
	record -q -O pins=all,pin-space=128M -- env LD_PRELOAD="$allocator" ./pinner
	study
	compare "$name, every window" 2 2
	near "$name, every window: large blocks" 'of("make_buffer").live_bytes' \
		"${live[make_buffer]}" 2
	record -q -- env LD_PRELOAD="$allocator" ./pinner
	study
	compare "$name, by default" 25 50
	# The others give pages back when they please.
	[[ -n $allocator ]] || near "$name: what holds nothing" .empty_bytes "${live[empty]}" 25
done

record -q -- ./pinner kill
study
compare "after SIGKILL" 25 50
run pack r.htr -o r.htpack
"$heaptally" pages --json r.htr >pages.json 2>/dev/null
mv pinner gone
is "a pack gives the same, with its names" \
	"$("$heaptally" pages --json r.htpack 2>/dev/null)" "$(<pages.json)"
mv gone pinner

record -q --children -- ./pinner fork
study r.*.htr
compare "in a forked child" 25 50

# The first allocation of a process starts the preload, and comes before the windows.
compile libearly.so '#include <stdlib.h>
#include <string.h>
void *kept;
__attribute__((constructor)) void early(void) { kept = memset(malloc(20 << 20), 1, 20 << 20); }' -shared -fPIC
record -q -- env LD_PRELOAD=./libearly.so true
"$heaptally" pages --json r.htr >pages.json 2>/dev/null
near "a library's first block" 'of("early").live_bytes' $((20 << 20)) 5

# Each thread is stepped through its first malloc, and one step later than the last allocates again.
if [[ $(uname -m) == x86_64 ]]; then
	# shellcheck disable=SC2016 # the dollars are the assembler's
	compile stepped '#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <ucontext.h>
static long target, steps;
static void *ours, *volatile kept;
static void on_step(int number, siginfo_t *info, void *context)
{
	greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
	Dl_info place;

	if (!dladdr((void *)registers[REG_RIP], &place) || place.dli_fbase != ours || ++steps < target)
		return;
	registers[REG_EFL] &= ~0x100;
	kept = malloc(8);
}
static void *work(void *arg)
{
	__asm__ volatile("pushf; orq $0x100, (%%rsp); popf" ::: "memory");
	kept = malloc(8);
	__asm__ volatile("pushf; andq $~0x100, (%%rsp); popf" ::: "memory");
	return arg;
}
int main(void)
{
	struct sigaction action = { .sa_sigaction = on_step, .sa_flags = SA_SIGINFO };
	pthread_t thread;
	Dl_info place;

	dladdr(dlsym(RTLD_DEFAULT, "malloc"), &place);
	ours = place.dli_fbase;
	sigaction(SIGTRAP, &action, NULL);
	for (target = 1; target < 300; target++) {
		steps = 0;
		pthread_create(&thread, NULL, work, NULL);
		pthread_join(thread, NULL);
	}
	return steps < 299;
}' -pthread -mno-red-zone -ldl
	record -q -O pins=all -- ./stepped
	is "a signal handler may allocate at each step of a thread's set-up" "$status" 0
fi

for options in pins=off exact=0; do
	record -q -O "$options" -- ./pinner
	run pages r.htr
	like "with $options there are none, and pages says why" "$status $err" "^1 .*pins"
done
record -O exact=0,pins=on -- true
like "pins that can't be had are not dropped in silence" "$err" "pins need exact counts"
tap_done
