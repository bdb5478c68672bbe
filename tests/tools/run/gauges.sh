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

# The line of groups comes before the figures, and is longer than a page.
groups=$(seq -s , 1000000000 1000001000)
if have setpriv && setpriv --groups "$groups" true 2>/dev/null; then
	record -- setpriv --groups "$groups" ./kinds </dev/null
	check "with 1,001 groups"
	launch -o r.htr -- setpriv --groups "$groups" ./kinds
	ok "and idle" await in_step
	land
else
	skip "only root can join groups"
fi

# blind HOW: takes 40 MiB once it can't open the file, and waits for its input's end.
compile blind '#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>
int main(int argc, char **argv)
{
	struct rlimit had, none;
	char byte;

	getrlimit(RLIMIT_NOFILE, &had);
	none = (struct rlimit){ 3, had.rlim_max };
	if (*argv[1] == *"chroot" ? chroot(".") : setrlimit(RLIMIT_NOFILE, &none))
		return 77;
	for (int i = 0; i < 40; i++)
		memset(malloc(1 << 20), 1, 1 << 20);
	dprintf(1, "%d\n", getpid());
	while (read(0, &byte, 1) > 0)
		setrlimit(RLIMIT_NOFILE, &had);
}' -fno-builtin

for how in descriptors chroot; do
	record -- ./blind $how </dev/null
	if ((status == 77)); then
		skip "only root can change its root folder"
		continue
	fi
	like "$how: mapped is unknown" "$err" '^  mapped +unknown$'
	like "$how: and RSS, but for its peak" "$err" \
		'^  RSS +unknown at the end, 4[0-9.]+ MiB at most'
	like "$how: explain says why" "$("$heaptally" explain r.htr)" '^caution .*/proc/self/status'
	like "$how: top has no figure" "$("$heaptally" top r.htr)" 'rss +unknown'
done
launch -o r.htr -- ./blind descriptors
ok "meanwhile RSS is read from outside" await in_step
kill -KILL "$reply"
land
like "so after a kill only mapped is unknown" "$(xargs <<<"$err")" \
	'mapped unknown RSS 4[0-9.]+ MiB at the end'
record -- ./blind descriptors <<<""
like "both come back with a free descriptor" "$(xargs <<<"$err")" \
	'mapped 4[0-3].[0-9] MiB at the end.* RSS 4[0-9.]+ MiB at the end'

tap_done
