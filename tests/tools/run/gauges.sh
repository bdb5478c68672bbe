#!/bin/bash
# SPDX-License-Identifier: MIT
# The kinds of resident memory, against a program that holds a known amount.
# shellcheck source=tests/tools/run/run.bash
. "${top_srcdir:?}/tests/tools/run/run.bash"

MiB=1048576

# Takes 40 MiB private, 24 shared and two more threads, all after its last
# allocation. A line of input makes it give the shared part back.
compile kinds '#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <stdio.h>
#include <unistd.h>
static void *idle(void *arg) { pause(); return arg; }
static void *take(size_t size, int how)
{
	return memset(mmap(0, size, PROT_READ | PROT_WRITE, how | MAP_ANONYMOUS, -1, 0),
		      1, size);
}
int main(void)
{
	pthread_t thread;
	char byte, *shared;

	pthread_create(&thread, 0, idle, 0);
	pthread_create(&thread, 0, idle, 0);
	printf("%d\n", getpid());
	take(40 << 20, MAP_PRIVATE);
	shared = take(24 << 20, MAP_SHARED);
	fflush(stdout);
	while (read(0, &byte, 1) > 0)
		munmap(shared, 24 << 20);
}' -pthread

# A recording on a tmpfs is shared memory too, so that has a margin.
check() {
	between "$1: private memory" "$(gauge rss-anon)" $((39 * MiB)) $((48 * MiB))
	between "$1: shared memory" "$(gauge rss-shmem)" $((23 * MiB)) $((32 * MiB))
	between "$1: files" "$(gauge rss-file)" 1 $((16 * MiB))
	is "$1: they add up to the RSS" \
		$(($(gauge rss-anon) + $(gauge rss-file) + $(gauge rss-shmem))) \
		"$(gauge rss)"
	is "$1: threads" "$(gauge threads)" 3
}

kernel() { awk -v key="$1:" '$1 == key { print $2 * 1024 }' "/proc/$reply/status"; }
in_step() {
	[[ "$(gauge rss) $(gauge rss-anon) $(gauge rss-file) $(gauge rss-shmem)" == \
		"$(kernel VmRSS) $(kernel RssAnon) $(kernel RssFile) $(kernel RssShmem)" ]]
}

record -- ./kinds </dev/null
check "at exit"

launch -o r.htr -- ./kinds
ok "an idle program's gauges come to be the kernel's" await in_step
kill -KILL "$reply"
land
check "after a kill"

launch -o r.htr -- ./kinds
await in_step
echo >&"$feed"
fell() { (($(gauge rss-shmem) < 8 * MiB)) && in_step; }
ok "they follow a fall as well" await fell
land

for most in 2 4096; do
	record -O max-gauges=$most -- ./kinds </dev/null
	is "max-gauges=$most is enough" "$status $(gauge threads)" "0 3"
done

tap_done
