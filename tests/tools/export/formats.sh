#!/bin/bash
# SPDX-License-Identifier: MIT
# What export promises of every format that its --help lists.
# shellcheck source=tests/tools/hosts.bash
. "${top_srcdir:?}/tests/tools/hosts.bash"

start record=r.htr,sample-bytes=all "map 9" "count nodes 5" "hold left 64" \
	"gc-start full 8" "gc-end 4" sample
dismiss "$pid"
start record=auto,name=alpha "count nodes 1" sample
start record=auto,name=beta "count nodes 2" sample
head -c 5000 r.htr >cut.htr
mkdir o

run export --help
mapfile -t formats < <(sed -n '/^Formats:/,$ s/^  //p' <<<"$out")
like "the formats are listed" "${formats[*]}" "^text .* json .* perfetto "
for line in "${formats[@]}"; do
	format=${line%% *}
	run export -f "$format" r.htr -o want
	# This host took no page census.
	[[ $status == 1 && $err == *census* ]] && continue
	is "$format: it is written" "$status $(test -s want && echo full)" "0 full"
	if [[ $line =~ \((\.[a-z.]+)\)$ ]]; then
		run export r.htr -o "got${BASH_REMATCH[1]}"
		ok "$format: ${BASH_REMATCH[1]} implies it" \
			cmp want "got${BASH_REMATCH[1]}"
	fi
	ok "$format: a pipe gets the same" \
		cmp want <("$heaptally" export -f "$format" r.htr 2>/dev/null)

	echo old >o/file
	# The limit holds for the file of errors too, so they go through a pipe.
	try bash -c '(ulimit -f 0 && exec "$@") 2>&1' - \
		"$heaptally" export -f "$format" r.htr -o o/file
	is "$format: a failed write is told, and keeps the old file" \
		"$status $out $(ls -A o) $(<o/file)" \
		"1 heaptally: can't write o/file: File too large file old"
	run export -f "$format" r.htr -o /dev/full
	failed "$format to a full device" 1 "No space left"
	run export -f "$format" cut.htr -o o/file
	failed "$format of a cut recording" 1 "cut"
done

for format in text json prometheus perfetto; do
	run export --all -f "$format" -o all
	is "$format: --all has both hosts" \
		"$status $(grep -aEo 'alpha|beta' all | sort -u | xargs)" "0 alpha beta"
	HEAPTALLY_DIR=$tmp/none run export --all -f "$format" -o all
	is "$format: and no stale one once they are gone" \
		"$status $(grep -ac alpha all)" "0 0"
done

tap_done
