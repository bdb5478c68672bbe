#!/bin/bash
# SPDX-License-Identifier: MIT
# What pages and explain say of a malloc heap. pinner.c counts its own pages.
# shellcheck source=tests/tools/explain/explain.bash
. "${top_srcdir:?}/tests/tools/explain/explain.bash"
planted=$top_builddir/tests/tools/pages/pinner

# pages NAME FILTER [OPTION]: applies jq's FILTER to the analysis.
pages() { "$heaptally" pages --json "${@:3}" "$1.htr" 2>/dev/null | jq -r "$2"; }
of() { pages "$1" ".types[] | select(.name == \"$2\") | $3"; }
text() { "$heaptally" pages "$@" 2>&1; }

plant exit exit
read -r pinned keys waste <exit.out
near 'the waste of the function that pins' "$(of exit remember_key .sparse_waste_bytes)" "$waste" 10
near '... its pages' "$(of exit remember_key .sparse_pages)" "$pinned" 10
near '... those where it is alone' "$(of exit remember_key .pinned_pages)" "$pinned" 10
near '... its objects' "$(of exit remember_key .objects)" "$keys" 10
near '... and one of its stacks' "$(of exit remember_key '.stacks[] |
	select(.frames[1].function == "on_login").sparse_waste_bytes')" $((waste * 3 / 4)) 10
near 'what holds nothing' "$(pages exit .empty_bytes)" "$waste" 15
near 'a large object counts as its pages' "$(of exit load_buffer .pages)" \
	$(((16 << 20) / $(getconf PAGESIZE))) 15
is '... and as one object' "$(of exit load_buffer .objects)" 1
is 'a wrapper is no holder' "$(pages exit '[.types[].name] | index("xmalloc")')" null
is 'shares add up' "$(pages exit '([.types[].waste_bytes] | add) / .waste_bytes * 100 | round')" 100
# shellcheck disable=SC2016
is 'each figure is in its interval' "$(pages exit '[., .types[], .types[].stacks[] | . as $one |
	.intervals | to_entries[] | .value[0] <= $one[.key] and $one[.key] <= .value[1]] | all')" true
is '... which is narrow, but no point' "$(of exit remember_key '.intervals.sparse_waste_bytes |
	.[1] / .[0] | . > 1 and . < 1.3')" true
out=$(text exit.htr)
like 'the text names the worst' "$out" '^Worst pin: +remember_key, with [0-9.]+ MiB'
like '... with intervals' "$out" '^ +pins [0-9]+ pages \([0-9]+ - [0-9]+\), wasting [0-9.]+ MiB \('
like '... and stacks' "$out" '^ +at remember_key .*< on_query'
like '... and what is empty' "$out" '^Empty: +[0-9.]+ MiB .*holds nothing'
if getconf GNU_LIBC_VERSION >/dev/null 2>&1; then
	like '... and what would return that' "$out" '^ +.*malloc_trim'
fi
like "the summary's waste is the same" "$(<exit.err)" \
	"^ *$(sed -n 's/^Waste: *\([^(]*\) (.*/\1/p' <<<"$out") .* pinned waste"
is 'explain blames it alone' "$(found exit 'map(select(.kind == "pins").holder) | join(" ")')" remember_key
near '... for its pages' "$(found exit '.[] | select(.kind == "pins").bytes')" "$waste" 10
like '... and tells its stacks apart' "$(found exit '.[].text')" 'is by remember_key.*on_login.*on_query'
"$heaptally" pack exit.htr -o exit.htp 2>/dev/null
is 'a pack gives the same' "$("$heaptally" pages --json exit.htp 2>/dev/null)" \
	"$("$heaptally" pages --json exit.htr 2>/dev/null)"
like '--fresh needs a host that runs' "$(text --fresh exit.htr)" 'has ended, so --fresh'
like "Julia's layout can't hold a sample" "$("$heaptally" export --format=julia exit.htr 2>&1)" \
	'sample of pages.*pages --json'

plant dense dense
is "a full page's headers are waste, but pin nothing" \
	"$(of dense load_table '.waste_bytes > 4e6 and .sparse_waste_bytes < .waste_bytes / 10')" true
is '... and are no finding' "$(found dense 'map(select(.kind == "pins")) | length')" 0

plant all dense pins=all,pin-space=64M
is 'a large object whose start is watched is still one' "$(of all load_buffer .objects)" 1
is '... and with every window watched, counts are exact' "$(of all load_table '.intervals.objects | unique[]')" 800000

plant reserve reserve
near 'what was never written to is not resident' "$(pages reserve .live_bytes)" \
	"$(pages exit .live_bytes)" 10
like '... and is owned up to' "$(text reserve.htr)" 'counters have .* never written to'

plant hot hot pins=all,budget=0.01%
like "in a hot window, a wrapper's caller is unknown" "$(text hot.htr)" '^  \[unknown caller of xmalloc\]'
plant small hot
like 'a small heap is too small to tell' "$(text small.htr)" 'Too few .*pins=all'
plant off hot pins=off
like 'with pins off, it says what to do' "$(text off.htr)" 'without the option pins=off'

"$heaptally" run -q -o idle.htr -- "$planted" idle >idle.out 2>idle.err &
run=$!
reap $run
await test -s idle.out
pid=$(pgrep -P $run -x pinner)
reap "$pid"
rss=$(awk '$1 == "Rss:" { print $2 * 1024 }' "/proc/$pid/smaps_rollup")
near 'an idle program needs no request' "$(pages idle .empty_bytes --fresh)" "$waste" 15
between '... and its pages fit in its RSS' "$(pages idle '.page_bytes + .empty_bytes')" $((rss / 2)) "$rss"
kill -USR1 "$pid"
await grep -qs returned idle.out
between 'pages that it gave back are seen to be gone' "$(pages idle .empty_bytes)" 0 $((waste / 5))
kill -KILL "$pid"
wait $run
tap_pids=()
near 'after a kill' "$(of idle remember_key .sparse_waste_bytes)" "$waste" 10
tap_done
