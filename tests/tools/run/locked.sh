#!/bin/bash
# SPDX-License-Identifier: MIT
# mlockall() locks the program's memory, and leaves ours out of its limit.
# shellcheck source=tests/tools/run/run.bash
. "${top_srcdir:?}/tests/tools/run/run.bash"

# lock FLAGS MIB: prints the result, whether a mapping of so many MiB from before
# and one from after are resident, and the MiB that are locked. Then it forks.
compile lock '#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>
static char *map(size_t size)
{
	return mmap(0, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}
static int resident(char *page)
{
	unsigned char in = 0;

	mincore(page, 1, &in);
	return in & 1;
}
int main(int argc, char **argv)
{
	char *before = map(atol(argv[2]) << 20), line[256];
	int result = mlockall(atoi(argv[1])) ? errno : 0, status;
	FILE *file = fopen("/proc/self/status", "r");
	char *after = map(1 << 16);
	long locked = 0;

	while (fgets(line, sizeof(line), file))
		sscanf(line, "VmLck: %ld", &locked);
	printf("%d %d %d %ld\n", result, resident(before), resident(after), locked >> 10);
	fflush(stdout);
	if (!fork())
		exit(!malloc(1000));
	wait(&status);
	return status;
}' -fno-builtin

# Root is above the limit, unless it gives that up.
plain=(env)
if ((EUID == 0)); then
	plain=(setpriv --bounding-set=-ipc_lock --inh-caps=-ipc_lock)
	have setpriv || tap_done
fi
if ! ulimit -S -l 8192 2>/dev/null || ! "${plain[@]}" true 2>/dev/null; then
	skip "can't have a limit of 8 MiB on locked memory"
	tap_done
fi

# as_alone NAME WANT COMMAND...: our library's own code may add a MiB.
as_alone() {
	local alone
	try "${@:3}"
	alone=$out
	record -q --children -- "${@:3}"
	is "$1" "${alone% *}, $status ${out% *}$err" "$2, 0 $2"
	between "$1: no more is locked" $((${out##* } - ${alone##* })) 0 1
}
as_alone "what is mapped now" "0 1 0" "${plain[@]}" ./lock 1 2
as_alone "and in the future" "0 1 1" "${plain[@]}" ./lock 3 2
between "a child goes on from its parent's counts" "$(total 4 r.*.htr)" 5000 100000
as_alone "only as it is touched" "0 0 0" "${plain[@]}" ./lock 7 2
as_alone "too much of the program's own" "12 0 0" "${plain[@]}" ./lock 3 9
as_alone "bad flags" "22 0 0" "${plain[@]}" ./lock 9 2
compile libearly.so '#include <sys/mman.h>
__attribute__((constructor)) static void lock(void) { mlockall(MCL_CURRENT | MCL_FUTURE); }' \
	-shared -fPIC
as_alone "by a library, before we have started" "0 1 1" \
	"${plain[@]}" env LD_PRELOAD=./libearly.so ./lock 3 1
if [[ $(./lock 3 20) == 0* ]]; then
	as_alone "with no limit" "0 1 1" ./lock 3 20
	between "our tables stay untouched" "$(gauge peak-rss)" $((20 << 20)) $((28 << 20))
fi

tap_done
