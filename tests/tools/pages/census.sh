#!/bin/bash
# SPDX-License-Identifier: MIT
# heaptally pages on recordings and live hosts, whose heap host.c fixes.
# shellcheck source=tests/tools/pages/lib.bash
. "${top_srcdir:?}/tests/tools/pages/lib.bash"
host=$top_builddir/tests/tools/pages/host

# start MODE: sets $pid; the recording is MODE.htr.
start() {
	"$host" "$1" "record=$1.htr" >"$1.log" &
	pid=$!
	reap $pid
	await grep -qs ready "$1.log"
}

kill_host() {
	kill -KILL $pid
	wait $pid
	unset 'tap_pids[-1]'
} 2>/dev/null

start silent
fails 'a host with no census' 1 'does not report its pages' $pid
fails '... and its recording' 1 'does not report its pages' --latest silent.htr

"$host" once record=once.htr >/dev/null
if (($? == 77)); then
	skip 'the census is compiled out'
	tap_done
fi

pages once.htr
want=$out
like 'the total' "$status:$out" '^0:Total: +102 pages \(416 KiB\)'
like 'a large object' "$out" '^  large objects: 81.38% utilization 1 pages \(12.0 KiB\)$'
like 'an empty page' "$out" '^Empty: +1 page \(4.00 KiB\)'
like 'the type that pins' "$out" '^  vector: 1.56% utilization 100 pages \(400 KiB\)$'
like '... and its waste' "$out" '^      alone pins 100 pages \(400 KiB\), wasting 394 KiB$'
like 'compaction' "$out" '^Freeable: +98 pages \(392 KiB\)'
like 'an invalid page is owned up to' "$err" 'no sense for 1 of the pages'
like 'the host is gone' "$err" 'exited\) took this census'
fails 'a dead host takes no new census' 1 'process [0-9]+' --fresh once.htr
fails 'a recording in a pipe' 1 'by name' - < <(cat once.htr)

ok 'export' heaptally export --format=julia -o export.json once.htr
pages export.json
is 'an export reads as its census' "$out" "$want"
like '... with its gaps' "$err" 'no sense for 1 of the pages'
if have jq; then
	is "it is JSON, in Julia's layout" "$(jq -c '.pages[3] |
		[.address, .object_size, .objects[:2], (.objects | length)]' export.json)" \
		'["0x10064000",64,["vector","garbage"],64]'
	is 'it survives jq' "$(jq -S . export.json | heaptally pages --json -)" \
		"$(heaptally pages --json once.htr)"
fi 2>/dev/null

like "a host's file can't hold mixed sizes" "$("$host" mixed record=mixed.htr)" \
	'mixed sizes, so mixed.json is not written'
like '... nor can an export' "$(heaptally export --format=julia mixed.htr -o mixed.json 2>&1)" \
	'mixed sizes.*pages --json'
ok '... and neither leaves a file' test ! -e mixed.json
pages mixed.htr
like 'mixed sizes are a class' "$out" '^  mixed sizes: 25.00% utilization 2 pages'
like '... whose objects pin pages' "$out" '^Worst pin: +string, with 3.00 KiB'
pages --json mixed.htr
like '... and share their waste' "$out" '"string", .*"objects": 1, .*"waste_bytes": 4608,'

start busy
fails 'no census yet' 1 'no census yet' --latest $pid
# vectors NAME PAGES ARG...
vectors() {
	pages --timeout=1min "${@:3}"
	like "$1" "$out" "^  vector: 1.56% utilization $2 pages"
}
vectors 'a recording with none asks its host' 100 busy.htr
vectors 'a process id asks again' 200 $pid
vectors 'a recording gives its latest' 200 busy.htr
like '... and its age' "$err" 'this census is .* old'
vectors '--latest does not ask' 200 --latest $pid
vectors '--fresh does' 300 --fresh busy.htr
kill_host
vectors 'the latest survives a kill' 300 busy.htr

start idle
fails 'an idle host is explained' 1 'idle.*--timeout.*--latest' --timeout=50ms $pid
fails 'both --fresh and --latest' 2 'not both' --fresh --latest $pid

start never
kill_host
fails 'killed before any census' 1 'ended with no census.*census=' never.htr
tap_done
