#!/bin/bash
# SPDX-License-Identifier: MIT
# Packs of several recordings.
# shellcheck source=tests/tools/pack/pack.bash
. "${top_srcdir:?}/tests/tools/pack/pack.bash"

have python3 || tap_done
if [[ ${CFLAGS-} == *-fsanitize=* ]]; then
	skip "a sanitizer's runtime must come first, and so must a preload"
	tap_done
fi

mkdir -p plain/tree packed folder
cp "$top_builddir/tests/tools/tree/family" .
must "$heaptally" run -q --children -O seed=1 -o plain/tree/ -- ./family hungry >hungry.pid
pack plain/tree -o packed/tree
pack plain/tree/*.htr packed/tree -o folder/twice
members=(plain/tree/*.htr)
hungry=$(<hungry.pid)

commands=("explain" "explain --json" "check --max-peak=1G" "profile"
	"profile --by=process,function --profile=peak" "export --format=folded"
	"export --format=pprof" "export --format=json" "export --format=prometheus")
# told FOLDER COMMAND: with each member's word reduced to its process id.
told() {
	local words
	read -ra words <<<"$2"
	(cd "$1" && "$heaptally" "${words[@]}" tree 2>&1 | gzip -dcf) |
		sed -E 's/tree(\/family-([0-9]+)\.htr|:([0-9]+))/\2\3/g' |
		tr -s ' \n\0' ' '
}
for i in "${!commands[@]}"; do wanted[i]=$(told plain "${commands[i]}"); done
alone=$(said export --format=folded "plain/tree/family-$hungry.htr")
rm family
for i in "${!commands[@]}"; do
	is "${commands[i]}: as of the folder" "$(told packed "${commands[i]}")" "${wanted[i]}"
done

run explain packed/tree
like "a finding names the process and the function" "$(xargs <<<"$out")" \
	"family \($hungry\).*hungry_query"
is "FILE:PID is that member" \
	"$(said export --format=folded "packed/tree:$hungry")" "$alone"
for command in cat pages "top --plain"; do
	# shellcheck disable=SC2086 # it has an option
	run $command packed/tree
	like "$command takes one" "$status $err" \
		"^1 heaptally: packed/tree has ${#members[@]} recordings; name one"
done
like "and lists them" "$err" "^heaptally:   packed/tree:$hungry \(family, exited\)"
run cat packed/tree:1
like "a wrong member" "$status $err" "^1 heaptally: packed/tree has no recording '1'; it has:"
run cat folder/twice
like "a recording is packed once" "$err" "has ${#members[@]} recordings"
is "a pack in a folder is read" "$(said export --format=folded folder)" \
	"$(said export --format=folded packed/tree)"

record first keep=1
record second keep=2
set_pid first 77
set_pid second 77
pack first second -o twins
run cat twins:77
like "two with one id" "$(xargs <<<"$err")" "2 recordings.* twins:77.1 .* twins:77.2 "
run cat twins:77.2
is "are numbered, the oldest first" "$(live cache)" 2000

head -c 5000 first >plain/tree/cut.htr
run pack plain/tree -o partial
like "a tree is packed whole or not at all" "$status $(ls partial 2>&1) $(xargs -0 <<<"$err")" \
	'^1 .*No such file.*cut.htr: the recording is cut short'

# Each claims the room of a whole recording, so unpacked they would not fit.
must "$heaptally" run -q -o true.htr -- true
pack true.htr -o true
forge 1000 true crowd
# shellcheck disable=SC2016 # the inner shell expands it
try bash -c 'ulimit -v 400000 -n 32; "$0" pack crowd -o crowd-again &&
	"$0" export --format=prometheus crowd-again' "$heaptally"
is "1,000 members take little memory and few descriptors" \
	"$status $(grep -c '^heaptally_up{' <<<"$out")" "0 1000" || diag "$err"
tap_done
