#!/bin/bash
# SPDX-License-Identifier: MIT
# explain, profile and check on families whose memory is planted.

# shellcheck source=tests/tools/tree/tree.bash
. "${top_srcdir:?}/tests/tools/tree/tree.bash"

# The finding about the sum, which is of no one process.
sum='map(select(.kind == "peak" and .process == null))[0]'

# raise MODE [OPTIONS]: records it in the folder MODE. The pipe waits for all.
raise() {
	local folder=$1${2:+-$2}
	mkdir "$folder"
	"$heaptally" run --children -o "$folder/a.htr" -O "seed=1,${2-}" -- \
		"$top_builddir/tests/tools/tree/family" "$1" 2>"$folder.err" | cat >"$folder.out"
}

# row REGEX OPTION...: the bytes of the first row of a profile that matches.
row() {
	"$heaptally" profile --depth=1 "${@:2}" 2>/dev/null | awk -v want="$1" '
		$0 ~ want && $2 ~ /B$/ {
			printf "%.0f\n", $1 * 1024 ^ (index("KMG", substr($2, 1, 1))); exit }'
}

# A parent has 64 MiB, and each of four workers 8 more, unless it says otherwise.
while read -r mode peak live why; do
	raise "$mode"
	about "$why: the peak" "$(told "$sum.bytes" "$mode")" "$peak"
	about "$why: the last heaps" "$(row total "$mode")" "$live"
done <<'END'
hungry	136 136	one worker takes 48
spikes	112 64	each takes 48 in turn, and idles
blocks	128 64	all hold one block of 16 at once
replace	120 120	one frees what it inherited, and takes 32
tidy	96 96	the parent frees its own at the end
daemon	96 96	the parent exits at once
END

hungry=$(<hungry.out)
like "a holder has its process" "$("$heaptally" profile hungry)" \
	"^ *4[78]\.[0-9] MiB .* hungry_query .*family \($hungry\)$"
like "or says how many have it" "$("$heaptally" profile hungry)" " serve_client .* in 3 processes$"
about "what is shared is its owner's, once" "$(row load_config hungry)" 64
none "and none is left over" "$(row inherited hungry)"
about "--by=process keeps workers apart" "$(row serve_client --by=function,process hungry)" 8
about "a fork allocates nothing" "$(row total --profile=allocated hungry)" 136
about "files give what their folder does" "$(row total hungry/*.htr)" 136
about "and one named twice counts once" "$(row total hungry hungry/a.htr)" 136
workers=(hungry/a.[0-9]*.htr)
about "without the parent, its memory is still there once" "$(row total "${workers[@]}")" 136
about "as inherited" "$(row inherited "${workers[@]}")" 64
about "also in the peak" "$(told "$sum.bytes" "${workers[@]}")" 136
about "what a parent freed, its children still share" "$(row inherited tidy)" 64
about "a worker alone is not blamed for it" "$(row hungry_query "hungry/a.$hungry.htr")" 48
is "nor in its findings" "$(told 'map(.holder // empty) | unique[]' "hungry/a.$hungry.htr")" hungry_query
none "before the first fork, there is only the parent" "$(row serve_client --at=1ms hungry)"

is "the findings name each holder and its process" \
	"$(told 'map(select(.holder == "hungry_query"))[0] | "\(.process) \(.target)"' hungry)" \
	"family ($hungry) hungry/a.$hungry.htr"
about "and what workers hold together" \
	"$(told 'map(select(.holder == "serve_client" and .process == null))[0].bytes' tidy)" 32
is "--by=process has each one's" "$(told 'map(.target) | unique | length' --by=process hungry)" 5
like "the summary counts the processes" "$(<hungry.err)" "^ +processes +5\b"
like "lists the largest" "$(<hungry.err)" "^ *4[78]\.[0-9] MiB .* family \($hungry\)$"
like "and has the findings" "$(<hungry.err)" "family \($hungry\): hungry_query"

run check --max-peak=140M --max-live=140M hungry
is "check passes a sum that is within its limits" "$status" 0
run check --max-peak=130M hungry
like "and fails one that is not" "$status $out" "^3 OVER +hungry \(5 processes\): peak 13[56] MiB"
run check --max-peak=130M hungry/*.htr
is "files are judged one by one" "$status $(grep -c ^ok <<<"$out")" "0 5"
run check --merge --max-peak=130M hungry/*.htr
is "unless they are merged" "$status" 3
run check --by=process --max-peak=100M hungry
like "--by=process names the one that is over" "$status $(grep OVER <<<"$out")" "^3 OVER +hungry/a\.$hungry\.htr"
run check --baseline=tidy hungry
is "a folder is a baseline" "$status" 3

raise crowd budget=off
like "where most workers have no sample, a holder's interval reaches their 8 MiB" \
	"$("$heaptally" profile --depth=1 crowd-budget=off)" " - (7\.9|8\.0). MiB .* serve_client "

raise killed
like "a killed worker's time is not known, and the peak says so" \
	"$(told "$sum.text" killed)" "peaked at (9[56]\.. MiB|.* or up to 9[56]\.. MiB)"
like "nor is its end hidden" "$(told '.[] | select(.kind == "fate").text' killed)" "signal|killed"

raise pool
is "a worker that was ended after it had freed its memory is no alarm" \
	"$(told '.[0] | "\(.kind) \(.holder)"' pool/a.[0-9]*.htr)" "holder hungry_query"
none "and the summary does not blame the OOM killer" "$(grep OOM pool.err)"

raise hungry exact=0
between "with no counters, the samples add up" "$(($(row total hungry-exact=0) >> 20))" 110 165
run check --max-peak=1G hungry-exact=0
failed "but check wants exact figures" 1 "no exact figure"

echo notes >hungry/notes.txt
about "other files in a folder are passed over" "$(row total hungry)" 136
head -c 5000 hungry/a.htr >hungry/cut.htr
run explain hungry
like "a damaged one is named" "$status $err" "^1 heaptally: hungry/cut\.htr: "
like "and the findings of the rest say so" "$out" "1 of the recordings could not be read"
mkdir empty
run profile empty
failed "an empty folder" 1 "no recording in it"

mkdir many
for i in {1..60}; do ln tidy/a.htr "many/$i.htr"; done
about "there may be more files than descriptors" "$(ulimit -n 32 && row total many tidy)" 96

tap_done
