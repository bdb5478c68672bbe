#!/bin/bash
# SPDX-License-Identifier: MIT
# top's stacks beside the exact counters, and their order by change.
# shellcheck source=tests/tools/hosts.bash
. "${top_srcdir:?}/tests/tools/hosts.bash"
# shellcheck source=tests/tools/top/stacks.bash
. "$top_srcdir/tests/tools/top/stacks.bash"

record some.htr,sample-bytes=64K <<-'END'
	10240|1024|heap|cache||fill,a.c,1
	1|3145728|heap|unseen|
END
run top some.htr
like "a lone holder has its purpose's exact bytes" "$(stacks)" '^10.0 MiB .* fill '
like "bytes with no sample are a row" "$(stacks)" \
	'^3.00 MiB .* unseen \[not sampled\]$'
like "a line says what they are scaled to" "$out" \
	'^Scaled to the exact counters, which have 13.0 MiB$'
is "and is no row of the table" "$(stacks | wc -l)" 2

run profile --raw some.htr
estimate=$(awk '/ fill / { print $1, $2 }' <<<"$out")
ok "the plain estimate is not exact" test "$estimate" != "10.0 MiB"
run top --raw some.htr
is "--raw gives that, and nothing made up" "$(stacks | cut -d' ' -f1,2)" "$estimate"
like "and says so" "$out" "^Plain estimates, of $estimate in all$"

start record=rss.htr,sample-bytes=all,budget=off "hold left 4096" "gauge rss 16384"
run top rss.htr
like "the line has the share of RSS" "$out" ' 4.00 KiB in all: 25% of 16.0 KiB RSS$'

# The two caches swap 2 MiB, far less than their samples can tell. Each object
# of the others is large enough to be sampled for certain.
scene() {
	record "$1,sample-bytes=16K" <<-END
		$((200000 + $2))|1024|heap|cache||cache_a,a.c,1
		$((200000 - $2))|1024|heap|cache||cache_b,a.c,2
		$3|524288|heap|leak||leak,a.c,3
		$4|524288|heap|spare||spare,a.c,4
	END
}
scene before.htr 0 1 1
scene after.htr 2048 2 0
order() { stacks | grep -Eo '(cache_.|leak|spare) \(' | tr -d '(' | xargs; }
run top --baseline=before.htr --sort=change after.htr
like "the noise is the larger gain" "$(stacks)" '\+[0-9.]+ MiB cache cache_'
like "yet real changes come first" "$(order)" '^leak spare cache_. cache_.$'
run top --baseline=before.htr --sort=change --reverse after.htr
like "in reverse too" "$(order)" '^spare leak cache_. cache_.$'
run top --baseline=some.htr after.htr
like "a made-up holder of the baseline can fall" "$(stacks)" \
	'^0 B - 0 -3.00 MiB unseen \[not sampled\]$'

tap_done
