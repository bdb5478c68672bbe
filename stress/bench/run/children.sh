#!/bin/bash
# SPDX-License-Identifier: MIT
# What run --children adds to a short-lived child, without and with the time in which
# heaptally trims its recording; and what run adds to a short command.
# shellcheck source=stress/bench/bench.sh
. "${top_srcdir:?}/stress/bench/bench.sh"

forks=$top_builddir/stress/bench/run/forks
count=400
memory=$(mktemp -d -p /dev/shm)
trap 'rm -rf "$tmp" "$memory"' EXIT

# tree FOLDER: in a new folder there, since an earlier run's files cost time too.
tree() {
	"$top_builddir/heaptally" run -q --children -o "$(mktemp -d "$1/0XXXXXX")/r.htr" \
		-- "$forks" "$count" "${program[@]}"
}

# added NAME SUBJECT BASELINE TARGET: for each of $count, from the last bench_time.
added() {
	local over under each=() i
	read -ra over <<<"${bench_ms[$2]}"
	read -ra under <<<"${bench_ms[$3]}"
	for i in "${!over[@]}"; do
		each+=("$((over[i] - under[i]))/$count")
	done
	bench_report "$1, added" ms "$4" 'CPU time' "${each[@]}"
	bench_compare "$1, run / plain" "$2" "$3"
}

# measure NAME
measure() {
	bench_time plain disk tmpfs
	added "$1, on a disk" disk plain ''
	added "$1, on a tmpfs" tmpfs plain ''
	rm -rf "${tmp:?}"/0* "${memory:?}"/*
}

# measure_loop NAME: also by the loop's own account, less the round that warms up.
measure_loop() {
	local command
	measure "$1 and its trim"
	for command in plain disk tmpfs; do
		bench_ms[$command]=$(tail -n +2 "$tmp/$command" | xargs)
		rm "$tmp/$command"
	done
	added "$1, on a disk" disk plain '<= 2'
	added "$1, on a tmpfs" tmpfs plain '<= 2'
}

plain() { "$forks" "$count" "${program[@]}" >>"$tmp/plain"; }
disk() { tree "$tmp" >>"$tmp/disk"; }
tmpfs() { tree "$memory" >>"$tmp/tmpfs"; }

program=(/bin/true)
measure_loop 'a fork and exec'
program=(spawn /bin/true)
measure_loop 'a spawn'
program=()
measure_loop 'a fork'

count=50
alone=("$top_builddir/heaptally" run -q -o)
plain() { "$forks" "$count" /bin/true; }
disk() { "$forks" "$count" "${alone[@]}" "$tmp/0.htr" -- /bin/true; }
tmpfs() { "$forks" "$count" "${alone[@]}" "$memory/0.htr" -- /bin/true; }
measure 'run on a short command'
