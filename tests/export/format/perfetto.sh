#!/bin/bash
# SPDX-License-Identifier: MIT
# Perfetto traces, as protoc decodes them, against the scripts of host.c.

# shellcheck source=tests/export/format/scenes.bash
. "${top_srcdir:?}/tests/export/format/scenes.bash"
have protoc || tap_done
here=$top_srcdir/tests/export/format

# protoc only warns of a missing field, or of a string that is not UTF-8.
decode() {
	protoc -I "$here" --decode=Trace trace.proto <"$1" >decoded 2>warnings &&
		! grep . warnings &&
		awk -v depth="${depth-1}" -f "$here/trace.awk" decoded >events &&
		! grep ^error events
}

# trace NAME TARGET: leaves its events in that file.
trace() {
	rm -f out.pftrace
	run export "$2" -o out.pftrace
	ok "$1: a sound trace" decode out.pftrace
}

# track NAME: its events, as MILLISECONDS|WHAT.
track() { grep -F "|$1|" events | cut -d '|' -f 3-; }

# counter NAME MILLISECONDS:VALUE...
counter() { is "the track $1" "$(track "$1" | tr '|' : | xargs)" "${*:2}"; }

scene plain name=first
first=$pid
trace "one host" "$first"
is "it is a process" "$(head -n 1 events)" "$first|process|0|first"
counter "purpose heap/young" 1000:409600 3000:204800 4000:204800
counter "purpose heap/young (high)" 0:409600 1000:2048000 3000:204800
counter "purpose heap/old" 3000:819200 4000:839680
none "a purpose with no spike has no track of highs" \
	"$(track "purpose heap/old (high)")"
counter "purpose bug/b" 4000:-4
counter "mapped heap" 1000:4096000 3000:4096000 4000:3686400
counter "source heap/local" 1000:1228800 3000:1228800 4000:819200
counter "gauge threads" 1000:7 3000:7 4000:-2
counter "allocation rate heap" 0:409600 1000:1228800 3000:20480
counter "gc reserved pages" 500:60 1000:60 1100:110 1250:110 1500:30 3000:30 \
	4000:35 4000:35
counter "gc allocation rate" 1000:0 1250:88 3000:88 4000:88
same "a request, and a collection" "$(track "gc events" && track "gc collections")" <<'END'
1100|INSTANT request space=heap reason=full reserved_pages=110 total_pages=100
1250|BEGIN collection cycle=1 latency_ns=150000000 reserved_pages_before=110
1500|END reserved_pages_after=30 reclaimed_pages=80 total_pages=100 pause_ns=250000000
END

slay "$first"
trace "a killed host" "$first"
counter "purpose heap/old" 3000:819200 4000:839680
# Nobody knows how long its last allocations took.
counter "allocation rate heap" 0:409600 1000:1228800

scene overlap name=overlap
slay "$pid"
trace "overlapping collections" "$pid"
is "two cross, one has no start, and the host died in the last" \
	"$(track "gc collections" | cut -d ' ' -f 1 | xargs)" \
	"100|BEGIN 200|BEGIN 300|END 400|END 500|BEGIN 500|END 600|BEGIN"
like "its death is marked" "$(track host)" '^600\|INSTANT died .* gc_starts=3 '

scene kinds name=kinds
slay "$pid"
depth=2 trace "kinds" "$pid"
is "slices are named for them, and a nested one lies in the outer one" \
	"$(track "gc collections" | cut -d ' ' -f 1,2 | head -n 4 | xargs)" \
	"100|BEGIN step 300|BEGIN full 350|END reserved_pages_after=90 400|END reserved_pages_after=10"
like "each has its totals" "$(track "gc kinds")" \
	'^1000\|INSTANT full collections=1 reclaimed_pages=10 pause_ns=50000000 '
none "a heap with no limit has no total" "$(grep -E 'total.pages|free.pages' events)"

scene lengthy events=64
trace "a long run" "$pid"
like "the spike is there" "$(<events)" '\|purpose heap/objects.*\|999333$'
like "so is a collection whose start left the ring" \
	"$(track "gc collections")" '^0\|BEGIN collection cycle=1$'
like "and the count of missing events" "$(track host)" ' events_missing=5938 '

scene names "name=$hostile_name"
trace "hostile names" "$pid"
is "they stay distinct" \
	"$(grep '|purpose ' events | cut -d '|' -f 2 | sort -u | wc -l)" 12

scene huge name=huge
trace "bytes past 64 bits" "$pid"
like "they become a double" "$(track "purpose big/down")" '\|-4.95176[0-9]*e\+27$'

scene twice name=twice
trace "--all" --all
is "each host has a process id of its own" \
	"$(grep '|process|' events | cut -d '|' -f 1 | sort -u | wc -l)" 5
like "a stand-in names the real one" "$(track process)" "\|twice \(pid $pid\)$"
is "each has its own values" \
	"$(track "purpose heap/old" | cut -d '|' -f 2 | xargs)" \
	"819200 839680 1638400 1679360"

scene limits name=limits
trace "limits" "$pid"
is "each crossing is an instant" "$(track limits | cut -d ' ' -f 1-4 | xargs)" \
	"200|INSTANT limit number=1 kind=purpose 1500|INSTANT limit number=2 kind=mapped"
like "with its values" "$(track limits)" \
	' space=heap name=total limit=500 live=512 unit_bytes=4096$'

HEAPTALLY_DIR=$tmp/none trace "no hosts" --all
tap_done
