#!/bin/bash
# SPDX-License-Identifier: MIT
# A short run has a history, unless even periods were asked for.
# shellcheck source=tests/tools/run/run.bash
. "${top_srcdir:?}/tests/tools/run/run.bash"

MiB=1048576

# Climbs to 40 MiB and frees it all, in about 0.2 s. Each step lasts over a 32nd
# of the time so far, however slow the machine is, so each is due a snapshot.
compile hill '#include <stdlib.h>
#include <time.h>
#include <unistd.h>
static long microseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}
int main(void)
{
	const long start = microseconds();
	void *volatile blocks[10];

	for (int i = 0; i < 10; i++) {
		usleep(15000 + (microseconds() - start) / 16);
		blocks[i] = malloc(4 << 20);
	}
	for (int i = 0; i < 10; i++)
		free(blocks[i]);
}'

figure() { counters | awk -v key="$1" '$1 == key { print int($2) }'; }
# Those beyond the first, the last, and one for each second.
extra() { echo $(($(figure sample) - 2 - $(figure time))); }
levels() {
	"$heaptally" export --format=json r.htr 2>/dev/null |
		grep -o '"name":"4M-8M","live":[0-9]*' | cut -d: -f3 |
		awk -v unit=$((4 * MiB)) '$1 { print int($1 / unit) }' | uniq | xargs
}

record -- ./hill
like "the history has the climb and its top" "$(levels)" '(^| )5 6 7 8 9 10$'
ok "the short periods are not counted as missed" \
	test "$(figure missed)" -le "$(figure time)"

for options in interval=1s first-interval=off log-file=log; do
	record -O $options -- ./hill
	ok "$options keeps periods even" test "$(extra)" -le 0
done
record -O interval=1h,first-interval=1ms -- ./hill
like "an interval and a first one may both be given" "$(levels)" ' 9 10$'

tap_done
