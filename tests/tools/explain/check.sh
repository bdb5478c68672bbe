#!/bin/bash
# SPDX-License-Identifier: MIT
# heaptally check judges by exact figures.
# shellcheck source=tests/tools/explain/explain.bash
. "${top_srcdir:?}/tests/tools/explain/explain.bash"

plant spike one_spike
plant level level
plant again level
plant inexact level exact=0
live=$(total 4 level.htr)

# verdict STATUS NAME ARGUMENT...
verdict() {
	run check "${@:3}"
	is "$2" "$status" "$1" || diag "$out" "$err"
}

verdict 0 "live at its limit passes" --max-live="$live" level.htr
like "and says so" "$out" '^ok +level.htr: live 19.1 MiB, within'
verdict 3 "one byte over fails" --max-live=$((live - 1)) level.htr
like "and says by how much" "$out" '^OVER .*\(--max-live\) by 1 B$'
verdict 3 "a limit of nothing" --max-live=0 level.htr
verdict 3 "a spike that is long gone" --max-peak=65M spike.htr
verdict 0 "is no more than it was" --max-peak=68M --max-live=10M spike.htr
verdict 3 "RSS" --max-rss=60M spike.htr
verdict 0 "RSS within its limit" --max-rss=200M spike.htr
verdict 3 "any one of several targets" --max-peak=30M spike.htr level.htr
is "each has its line" "$(cut -c1-4 <<<"$out" | xargs)" "OVER ok"
verdict 0 "the same program again" --baseline=level.htr --max-growth=0.5% again.htr
verdict 3 "a higher peak than the baseline's" --baseline=level.htr spike.htr
verdict 3 "more left at the end" --baseline=spike.htr level.htr
verdict 0 "unless that is allowed" --baseline=spike.htr --max-growth=110% level.htr
verdict 0 "a baseline from the first release" --baseline=old.htr --max-growth=1% level.htr

start record=host.htr 'count objects 5000'
verdict 3 "a running host" --max-live=4K "$pid"
run check --max-rss=1G host.htr
failed "a figure that was not recorded" 1 "no exact figure for rss"
run check --max-peak=1G inexact.htr
failed "estimates are not judged" 1 "no exact figure for peak"
run check --baseline=inexact.htr level.htr
failed "nor taken for a baseline" 1 "inexact.htr has no exact"
run check level.htr
failed "no limit" 2 "give a limit"
run check --max-growth=5% level.htr
failed "growth from nothing" 2 "needs --baseline"
run check --baseline=level.htr --max-growth=5 again.htr
failed "growth with no unit" 2 "no percentage"

tap_done
