#!/bin/bash
# SPDX-License-Identifier: MIT
# Threads count in rows of their own, and give them back.
# shellcheck source=tests/tools/run/run.bash
. "${top_srcdir:?}/tests/tools/run/run.bash"

# waves WAVES WIDTH [kill|fork]: each thread keeps one block of 3,000 bytes in
# every 100, and another in a destructor. A wave's threads are all alive at once.
compile waves '#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
static pthread_barrier_t all;
static pthread_key_t key;
static void *volatile kept;
static void last(void *arg) { kept = malloc(3000); }
static void *work(void *arg)
{
	pthread_setspecific(key, &key);
	for (int i = 0; i < 2000; i++) {
		void *volatile block = malloc(600 + i % 300);

		free(block);
		if (i % 100 == 0)
			kept = malloc(3000);
	}
	if (arg)
		pthread_barrier_wait(&all);
	return arg;
}
int main(int argc, char **argv)
{
	const int width = atoi(argv[2]);
	pthread_t threads[400];

	pthread_key_create(&key, last);
	pthread_barrier_init(&all, NULL, width);
	for (int wave = atoi(argv[1]); wave--;) {
		for (int i = 0; i < width; i++)
			pthread_create(&threads[i], NULL, work, &all);
		for (int i = 0; i < width; i++)
			pthread_join(threads[i], NULL);
	}
	if (argc > 3 && *argv[3] == *"f") {
		work(NULL);
		if (!fork())
			exit(!!work(NULL));
		wait(NULL);
	}
	return argc > 3 && *argv[3] == *"k" ? raise(SIGKILL) : 0;
}' -pthread

# The blocks that were kept, and those that came and went.
blocks() {
	"$heaptally" export --format=json "${1:-r.htr}" 2>/dev/null | tail -n 1 |
		jq -r '[.. | objects | select(.name == "2K-4K" or .name == "512-1K")] |
			"\(.[1].added_calls - .[1].removed_calls) \(.[0].removed_calls)"'
}

# As docs/recording-format.md has it.
rows_used() {
	local section
	section=$(od -An -tu8 -j40 -N8 r.htr)
	od -An -tu4 -j$((section + 8)) -N4 r.htr | xargs
}

have jq || tap_done
per_cpu=$((2 * $(getconf _NPROCESSORS_CONF) + 2))

record -- ./waves 250 4
is "1,000 threads, 4 at a time: each block is counted" "$(blocks)" "21000 2000000"
between "and they shared 4 rows" "$(rows_used)" 5 $((4 + per_cpu))

record -- ./waves 1 300 kill
is "more threads than rows, and a SIGKILL" "$(blocks)" "6300 600000"
between "which used every row" "$(rows_used)" 257 $((256 + per_cpu))

record -O max-locals=off -- ./waves 2 4
is "with no rows at all" "$(blocks)" "168 16000"

record -- ./waves 0 1 fork
is "a child leaves its parent's row alone" "$(blocks)" "20 2000"
record --children -- ./waves 0 1 fork
is "also when it is recorded" "$(blocks)" "20 2000"
is "and goes on from its parent's blocks" "$(blocks r.*.htr)" "40 2000"
tap_done
