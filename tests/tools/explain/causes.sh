#!/bin/bash
# SPDX-License-Identifier: MIT
# With default options, the first finding that blames anything blames the cause.
# shellcheck source=tests/tools/explain/explain.bash
. "${top_srcdir:?}/tests/tools/explain/explain.bash"

# Name, mode, options, who is blamed first, the first finding's kind and words.
table='own_class|own_class||leak|growth|by [0-9.]+ MiB from .* MiB/s, in malloc/128-256
same_class|same_class||leak|growth|kept growing
few_periods|same_class|interval=1100ms|leak|growth|kept growing
other_refresher|other_refresher||leak|growth|kept growing
late|late||leak|growth|kept growing
torn_down|torn_down||leak|growth|Most memory was freed at
killed|killed||leak|fate|killed by signal 9
sampled|own_class|exact=0|leak|growth|by about
no_leak|no_leak||cache_put|holder|held 3[0-9.]+ MiB
behind_buffers|behind_buffers||leak|growth|holder|^leak
dead_stacks|after_dead_stacks||leak|growth|holder|^leak
dead_sites|after_dead_stacks|budget=off|leak|growth|holder|^leak
one_spike|one_spike||first_batch|holder|at the peak
by_realloc|by_realloc||by_realloc|holder|64.0 MiB
level|level||cache_put|holder|19.1 MiB
slow_to_fill|slow_to_fill||cache_put|holder|19.1 MiB
sampled_fill|slow_to_fill|exact=0|cache_put|holder|^cache_put
slow_spike|slow_spike||first_batch|holder|^first_batch
anonymous|anonymous||mappings|resident|64.0 MiB is anonymous memory in 32 mappings
shared|shared||mappings|resident|64.0 MiB is shared memory in 32 mappings
unfollowed|anonymous|max-mappings=off|nobody|resident|anonymous memory, 6[0-9.]+ MiB.*lies outside
resident|freed_but_resident||survivor|resident|is pinned waste
unsampled|own_class|sample-bytes=off|nobody|growth|malloc/128-256 kept .*Next: heaptally run -O sample-bytes=
runs_out|runs_out||leak|fate|allocation of 1000 B failed .* in leak .*status 7
too_much|asks_too_much||greedy|fate|allocation of 512 MiB failed .*status 7
too_much_sampled|asks_too_much|exact=0|cache_put|fate|512 MiB failed .* in greedy'

while IFS='|' read -r name mode options culprit rest; do
	plant "$name" "$mode" "$options"
	is "$name: $culprit is blamed" \
		"$(found "$name" 'map(.holder // empty)[0] // "nobody"')" "$culprit" ||
		diag "$(<"$name.err")"
	like "$name: the first finding's kind" "$(found "$name" '.[0].kind')" "^(${rest%|*})$"
	like "$name: and its words" "$(found "$name" '.[0].text')" "${rest##*|}"
done <<<"$table"

bytes() { found "$1" "map(select(.kind == \"$2\"))[0].bytes"; }

for name in own_class same_class other_refresher late torn_down; do
	near "$name: growth leaves start-up out" "$(bytes $name growth)" 20000000 20
	is "$name: nothing else grew" \
		"$(found $name 'map(select(.kind == "growth")) | length')" 1
done
is "a cache that is only replaced has not grown" "$(bytes no_leak growth)" null
near "the leak behind buffers" "$(held behind_buffers ';leak ')" $((4 * 2048 * 4000)) 5
between "and the buffers" "$(held behind_buffers ';buffer ' --profile=peak)" 0 $((5 << 20))
near "the leak after dead sites" "$(held dead_sites ';leak ')" 40000000 2
near "RSS outside the heap" "$(bytes anonymous resident)" $((64 << 20)) 15
near "a spike between two periods" "$(bytes one_spike peak)" 70000000 2
like "where the end is the problem, run shows the end" "$(<resident.err)" '^Top holders at the end'

"$heaptally" run -q -O seed=1 -o example.htr -- "$top_builddir/examples/leak" 1000000 >/dev/null
is "the manual's leak" "$(found example '.[0].holder')" read_request
# So short a run ends with the cache just full, and the whole heap as the trend.
"$heaptally" run -q -O seed=1,budget=off -o short.htr -- "$top_builddir/examples/leak" 30000 >/dev/null
between "a function gains no more than its purpose" \
	"$(found short 'map(select(.holder == "cache_reply").bytes) | max')" 1 $((16384 * 4008))

# It grows, frees most of that, and is left with pages that one type pins.
if [[ -e $top_builddir/heaptally-boehm.so ]] && have guile; then
	GUILE_AUTO_COMPILE=0 "$heaptally" run -q --host=boehm -O seed=1,census=exit -o pins.htr -- \
		guile "$top_srcdir/examples/fragment.scm"
	is "the manual's fragmented heap" "$(found pins 'map(select(.holder))[0].kind')" pins
fi

plant tiny tiny sample-bytes=1G
like "with no evidence it says so, and what to try" "$(found tiny '.[0].text')" \
	'^No stack can be named.*Next: heaptally run -O sample-bytes=all -- COMMAND$'

words() { tr -s ' \n' ' '; }
run explain own_class.htr
is "run's summary has the same findings" \
	"$(sed -n '/^Findings:/,/^Top holders/p' own_class.err | sed '1d;$d' | words)" " $(words <<<"$out")"
is "and so has the JSON" "$(found own_class '.[] | .kind, .text' | words)" "$(words <<<"$out")"
is "every finding has the four keys" \
	"$(found killed 'all(has("kind") and has("text") and has("bytes") and has("holder"))')" true

run explain --json level.htr killed.htr
is "of several targets, the worst comes first" "$(jq -r '.findings[0].target' <<<"$out")" killed.htr
run explain level.htr missing.htr
failed "a missing target" 1 "missing.htr"

tap_done
