#!/bin/bash
# SPDX-License-Identifier: MIT
# heaptally set on the example collector, in another process.
# shellcheck source=tests/lib/tap.sh
. "${top_srcdir:?}/tests/lib/tap.sh"

heaptally=$top_builddir/heaptally
export HEAPTALLY_DIR=$tmp/dir

# Leaves $status, and both streams in $out.
try() {
	out=$("$heaptally" set "$@" 2>&1)
	status=$?
}

samples() { "$heaptally" cat "$pid" | awk '$1 == "sample" { print $2 }'; }
has_sampled() { (($(samples) > 2)); }
all_stopped() { ! grep -q '^State:\s*[^T[:space:]]' /proc/"$pid"/task/*/status; }

nice "$top_builddir/examples/collector/collector" -t 1 -n 1000000000 \
	-O "record=$tmp/gc.htr,interval=off" >/dev/null &
pid=$!
reap "$pid"
await test -e "$tmp/gc.htr"

is 'with interval=off there is no sample' "$(samples)" 0
try -t 1min "$pid" interval=10ms
is 'set succeeds in silence' "$status:$out" 0:
ok 'and the host then samples' await has_sampled

try -t 1min "$tmp/gc.htr" reset-peaks sample-bytes=1M
like 'it takes a path and several words, and warns of a missing profile' \
	"$status:$out" '^0:heaptally.*keeps no heap profile.*profile=on'
like 'the distance is in the recording' "$("$heaptally" cat "$pid")" \
	'distance.* 1048576$'

try "$pid" interval=5m
like 'a bad value is wrong usage' "$status:$out" '^2:.*interval: "5m"'
try "$pid" history=3
like 'so is an option that is fixed at the start' "$status:$out" \
	'^2:.*history: not a setting of a running host'
try "$pid"
is 'and no option at all' "$status" 2

kill -STOP "$pid"
await all_stopped
try --timeout=100ms "$pid" interval=off
like 'a time-out explains itself' "$status:$out" \
	'^1:.*no answer in 100 ms: the host is idle or stopped'

kill -KILL "$pid"
wait "$pid" 2>/dev/null
tap_pids=()
try "$tmp/gc.htr" interval=1s
like 'a dead host is named as that' "$status:$out" '^1:.*the host is gone'
tap_done
