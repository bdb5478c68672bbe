#!/bin/bash
# SPDX-License-Identifier: MIT
# No view shows more used than mapped, nor idle periods as lost.
# shellcheck source=tests/tools/run/run.bash
. "${top_srcdir:?}/tests/tools/run/run.bash"

MiB=1048576

# Its last 3 MiB are too small a part of the heap to have mapped read again.
compile grow '#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
int main(void)
{
	void *volatile block;
	char byte;

	printf("%d\n", getpid());
	block = malloc(100 << 20);
	block = malloc(3 << 20);
	fflush(stdout);
	return read(0, &byte, 1);
}'

mapped() { counters | awk -v column="$1" '$1 == "mapped" { print $column }'; }

launch -o r.htr -O interval=1h,mapped-lags=off -- ./grow
ok "the bare reading is behind" test "$(mapped 4)" -lt "$(total 4)"
land

launch -o r.htr -O interval=1h -- ./grow
kernel=$(awk '$1 == "VmData:" { print $2 * 1024 }' "/proc/$reply/status")
between "mapped lies between the use and the kernel's figure" \
	"$(mapped 4)" "$(total 4)" "$kernel"
like "in top too" "$("$heaptally" top r.htr)" '^Memory +103 MiB used of 103 MiB mapped'
kill -KILL "$reply"
land
between "after a kill" "$(mapped 4)" $((103 * MiB)) "$kernel"
between "and so does its peak" "$(mapped 8)" $((103 * MiB)) "$kernel"
like "in the summary too" "$err" '^  mapped +103 MiB at the end, 103 MiB at most'

launch -o r.htr -O interval=1ms -- "$subject" trickle
printf '%010d' 0 >&"$feed"
land
between "an idle program misses periods" \
	"$(counters | awk '$1 == "missed" { print $2 }')" 1 1000000
none "which top doesn't call lost" "$("$heaptally" top r.htr | grep ^Lost)"
like "nor the report" "$("$heaptally" report r.htr)" '"losses":\[\]'

tap_done
