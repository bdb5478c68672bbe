#!/bin/bash
# SPDX-License-Identifier: MIT
# Kinds, nesting and a heap with no limit, from a host that was killed in a
# collection. perfetto.sh and prometheus.sh have the same scene.

# shellcheck source=tests/export/format/scenes.bash
. "${top_srcdir:?}/tests/export/format/scenes.bash"
have jq || tap_done

scene kinds name=kinds
slay "$pid"

run cat "$pid"
same "text" "$(grep -E '^gc.* (pause|total|free|collections)' <<<"$out" | tr -s ' ')" <<'END'
gc collections 4
gc pause 0.306000000
gc pause-max 0.300000000
gc-kind step collections 1
gc-kind step pause 0.250000000
gc-kind step pause-max 0.250000000
gc-kind full collections 1
gc-kind full pause 0.050000000
gc-kind full pause-max 0.050000000
gc-kind a\040"<b>"\012 collections 2
gc-kind a\040"<b>"\012 pause 0.006000000
gc-kind a\040"<b>"\012 pause-max 0.004000000
END

run export -f json "$pid"
same "JSON: totals" "$(jq -c 'select(.current).gc_kinds[] | [.[]]' <<<"$out")" <<'END'
["step",1,80,250000000,250000000]
["full",1,10,50000000,50000000]
["a \"<b>\"\n",2,0,6000000,4000000]
END
same "JSON: events" "$(jq -c 'select(.cycle > 0) |
	[.type, .cycle, .kind, .outer_cycle, .pause_ns]' <<<"$out")" <<'END'
["gc_start",1,"step",null,null]
["gc_start",2,"full",1,null]
["gc_end",2,"full",1,50000000]
["gc_end",1,"step",null,300000000]
["gc_start",3,"step",null,null]
END
none "JSON: no total" \
	"$(jq '.. | objects | .total_pages, .free_pages | values' <<<"$out")"

run explain --json "$pid"
like "explain" "$(jq -r '.findings[] | select(.kind == "pauses").text' <<<"$out")" \
	'^4 collections took 306ms, .* By kind: 1 step took 250ms, at most 250ms; 1 full took 50ms'

run top "$pid"
out=$(tr -s ' ' <<<"$out")
like "top: no total" "$out" '^GC 80.0 KiB reserved 4 done'
like "top: totals" "$out" '^Kinds step: 1 in 250ms full: 1 in 50ms '
like "top: a nested one" "$out" '^2 300ms 50ms .* full inside 1$'
like "top: the one that it died in" "$out" '^3 1.0s no end .* step$'

run report "$pid" -o kinds.html
ok "the report has the kinds" grep -q '"gc_kinds":\[{"name":"step"' kinds.html
none "and no total" "$(grep -Eo '"group":"gc","key":"(total|free)"' kinds.html)"
tap_done
