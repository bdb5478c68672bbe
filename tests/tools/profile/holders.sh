#!/bin/bash
# SPDX-License-Identifier: MIT
# heaptally profile, against the host's own figures.
# shellcheck source=tests/tools/profile/profiles.bash
. "${top_srcdir:?}/tests/tools/profile/profiles.bash"

# rows: the size, share, objects and name of each holder.
rows() { squeezed | sed -En 's/^(.* [0-9]+%) [0-9.]+ \w+ - [0-9.]+ \w+ /\1 /p'; }

record a.htr keep=8 churn=40 spike=51200 twice=1000 deep=50
run profile a.htr --depth=1 --by=function
is "the largest first" "$status $(rows)" "0 7.81 KiB 62% 8 keep heap/cache Node
2.93 KiB 23% 1 deep heap/scratch
1.95 KiB 15% 2 twice heap/scratch
12.7 KiB 100% 11 (total)" || diag "$out"
like "an exact figure has no spread" "$(squeezed)" '62% 7.81 KiB - 7.81 KiB'
like "lifetimes: 5 ms, 20 s and kept" "$(squeezed)" ' 52 - - - 77% - - - 2% 21% \(total\)'
run profile a.htr --depth=1
is "by line, calls stay apart" "$(rows | grep -c ' twice host.c:')" 2
like "with their place" "$(rows)" "keep host.c:$(line host.c keep) "
run profile a.htr -n 1
like "a short stack ends at main" "$(squeezed | xargs)" ' Node main host.c:[0-9]+ 4.88 KiB '
run profile a.htr --by=purpose
is "by purpose" "$(rows | head -n 2)" \
	$'7.81 KiB 62% 8 heap/cache Node\n4.88 KiB 38% 3 heap/scratch'
run profile a.htr --by=type
like "by type" "$(rows)" '^4.88 KiB 38% 3 .*\[no type\]$'
run profile a.htr --profile=peak -n 1
like "the peak" "$(rows | xargs)" '^50.0 KiB 86% 1 spike .* 7.81 KiB 14% 8 \(1 more\) 57.8 KiB'
run profile a.htr --profile=allocated --depth=0 --by=function,purpose
like "allocated" "$(rows)" '^2.50 KiB 4% 40 churn'
like "recursion takes one line" "$(squeezed)" '^deep \(49 times\)$'
run profile a.htr --lifetimes
like "lifetimes by holder" "$(squeezed)" '^2.50 KiB 40 - - - 100% - - - - - churn '

record names.htr $'script=\033[2Jname'
run profile names.htr
like "names can't steer the terminal" "$out" '\\033\[2Jname  leaf.lua:7'
is "anywhere" "$(grep -c $'\033' <<<"$out")" 0

# 600 sites of 100 bytes each add up to one holder of 58.6 KiB.
covered=0
for seed in {1..40}; do
	record s.htr,sample-bytes=1K,seed="$seed" many=600
	run profile s.htr --by=purpose
	covered=$((covered + $(awk '/heap.scratch/ {
		print ($4 <= 58.6 && $7 >= 58.6 && $7 - $4 < 40) }' <<<"$out")))
done
ok "a holder's interval is tight and covers the truth: $covered of 40" \
	test "$covered" -ge 34

record empty.htr
run profile empty.htr
is "no samples" "$status $(rows)" "0 0 B 0% 0 (total)"
record freed.htr churn=40
for command in profile "export -f folded"; do
	# shellcheck disable=SC2086
	run $command freed.htr
	like "$command: an empty live view names the others" "$err" 'freed; try --profile=peak'
	# shellcheck disable=SC2086
	run $command --profile=peak freed.htr
	is "$command: which don't" "$(grep -c 'try --profile' <<<"$err")" 0
done
must "$host" record=none.htr,profile=0
run profile none.htr
failed "no profile" 1 "no heap profile"
run profile a.htr --by=line,
failed "a bad key" 2 "unknown key ''"
run profile a.htr --depth=-1
failed "a bad depth" 2 "--depth"
run profile a.htr --lifetimes --profile=live
failed "lifetimes of the living" 2 "drop --profile"

tap_done
