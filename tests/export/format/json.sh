#!/bin/bash
# SPDX-License-Identifier: MIT
# JSON Lines, as jq and a strict parser read it, against the scripts of host.c.
# shellcheck disable=SC2016 # jq has variables of its own

# shellcheck source=tests/export/format/scenes.bash
. "${top_srcdir:?}/tests/export/format/scenes.bash"
have jq python3 || tap_done

# strict FILE: jq forgives bad UTF-8, repeated keys and much else.
strict() {
	python3 -c '
import json, sys
def unique(pairs):
    assert len(dict(pairs)) == len(pairs)
for line in open(sys.argv[1], encoding="utf-8").read().splitlines():
    json.loads(line, object_pairs_hook=unique, parse_constant=sys.exit)' "$1"
}

scene plain name=first
first=$pid
run export "$first" -o plain.jsonl
ok "each line is strict JSON" strict plain.jsonl
run export "$first" -o plain.json
ok "and .json implies it too" cmp plain.json plain.jsonl
same "the host, then events and snapshots by time" \
	"$(jq -c '[.type, .time_ns, .current]' plain.jsonl)" <<'END'
["host",null,null]
["reserved_pages",500000000,null]
["snapshot",1000000000,false]
["gc_request",1100000000,null]
["gc_start",1250000000,null]
["gc_end",1500000000,null]
["snapshot",3000000000,false]
["reserved_pages",4000000000,null]
["snapshot",4000000000,true]
END
is "the host is described" \
	"$(jq -c 'select(.type == "host") |
		[.version, .name, .pid, .uid, .state, .gc_page_bytes]' plain.jsonl)" \
	"[1,\"first\",$first,$EUID,\"live\",4096]"
same "the current rows" "$(jq -c 'select(.current).rows[] | [.[]]' plain.jsonl)" <<'END'
["mapped","heap","total",900,1000,1000,1000,100,2,1,4096,3686400,645]
["source","heap","local",200,300,300,300,100,1,1,4096,819200]
["purpose","heap","young",50,500,50,500,450,2,1,4096,204800]
["purpose","heap","old",205,205,205,205,0,2,0,4096,839680]
["mapped","bug","total",0,0,0,0,0,0,0,1,0]
["purpose","bug","b",-4,0,-4,0,4,0,1,1,-4]
["gauge","threads",-2,7,-2]
END
is "a purpose's history, with the spike between samples" \
	"$(jq -sc '[.[].rows[]? | select(.name == "young") | [.live, .high]]' \
		plain.jsonl)" "[[100,100],[50,500],[50,50]]"
same "the events" "$(jq -c 'select(.type | startswith("gc_")) |
	del(.type, .pid, .run, .time_ns)' plain.jsonl)" <<'END'
{"reserved_pages":110,"total_pages":100,"space":"heap","reason":"full"}
{"reserved_pages":110,"total_pages":100,"cycle":1,"latency_ns":150000000,"alloc_rate_pages_per_second":88}
{"reserved_pages":30,"total_pages":100,"cycle":1,"pause_ns":250000000,"reclaimed_pages":80}
END
# All but the four in a snapshot's head, the host's gc_page_bytes, the worker, and
# the lost peaks and refused room, which show only if there are any.
is "each enum htally_stat is a figure" \
	"$(jq 'select(.current) | [.[] | objects[]] | length + 8' plain.jsonl)" \
	"$(grep -c $'^\tHTALLY_STAT_' "$top_srcdir/include/heaptally/snapshot.h")"
undocumented=$(jq -r 'paths | .[] | strings' plain.jsonl | sort -u |
	while read -r key; do
		grep -qF "\`$key\`" "$top_srcdir/docs/formats.md" || echo "$key"
	done)
none "the manual has every key" "$undocumented"

scene names "name=$hostile_name"
run export "$pid" -o names.jsonl
ok "hostile names: strict JSON" strict names.jsonl
ok "hostile names: plain text" plain_text names.jsonl
is "hostile names: safe inside HTML" "$(grep -c '[<>]' names.jsonl)" 0
same "hostile names: they come back, and stay distinct" \
	"$(jq -ac 'select(.current).rows[] | select(.kind == "purpose") |
		[.name, .live]' names.jsonl)" <<'END'
["a\"b",1]
["a\\b",2]
["a\nb",3]
["</script>",4]
["\u001b[2J",5]
["\u0003",6]
["\\301\\256",7]
["\\301\\257",8]
["\\134301\\134256",9]
["\\134003",10]
["a b,c}",11]
["\u00e9\u2028",12]
END
is "hostile names: so do reasons" \
	"$(jq -s '[.[] | select(.reason and .reason == .space)] | length' names.jsonl)" 12

scene huge name=huge
run export -f json "$pid"
like "bytes past 64 bits are exact" "$out" \
	':4951760157141521099596496896}.*:-4951760157141521099596496896}'

scene lengthy events=64
run export "$pid" -o long.jsonl
is "a thinned history keeps its spike" \
	"$(jq -s '[.[].rows[1]?.high] | max' long.jsonl)" 999333
is "events kept and missing add up" \
	"$(jq -s '.[0].events_missing + ([.[] | select(.cycle)] | length)' \
		long.jsonl)" 6002

scene twice name=twice
run export --all -o all.jsonl
ok "--all: strict JSON" strict all.jsonl
is "--all: each host has its own pid and run, and one current snapshot" \
	"$(jq -sc 'group_by([.pid, .run]) | map(map(select(.current)) | length)' \
		all.jsonl)" "[1,1,1,1,1,1]"

"$heaptally" export --every 20ms "$first" -o every.jsonl 2>/dev/null &
exporter=$!
reap "$exporter"
await test -s every.jsonl
slay "$first"
ended "$exporter"
is "--every ends with the dead host's last values" \
	"$status $(jq -sc '[.[0].state, .[-1].rows[3].live]' every.jsonl)" \
	'0 ["died",205]'
scene limits name=limits
slay "$pid"
run export -f json "$pid" -o limits.jsonl
is "crossings are among the rest, in the order of time" \
	"$(jq -r .type limits.jsonl | xargs)" \
	"host limit gc_request snapshot limit gc_request snapshot"
same "each has its row and values" "$(jq -c 'select(.type == "limit") |
	[.number, .time_ns, .kind, .space, .name, .limit, .live, .unit_bytes]' \
	limits.jsonl)" <<'END'
[1,200000000,"purpose","heap","a \"b\"",100,120,4096]
[2,1500000000,"mapped","heap","total",500,512,4096]
END
run cat "$pid" -o limits.txt
same "cat shows them too" "$(grep -E '^(limit|crossed) ' limits.txt)" <<'END'
limit    active 2
limit    crossings 2
crossed  purpose heap a\040"b" 120 100 0.200000000
crossed  mapped heap total 512 500 1.500000000
END
tap_done
