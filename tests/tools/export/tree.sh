#!/bin/bash
# SPDX-License-Identifier: MIT
# Several processes in one export. family.c has the truth: a parent with 64 MiB,
# and four children with 8 MiB each, or in one of them 48.
# shellcheck source=tests/tools/profile/profiles.bash
. "${top_srcdir:?}/tests/tools/profile/profiles.bash"
if [[ ${CFLAGS-} == *-fsanitize=* ]]; then
	skip "a sanitizer's runtime must come first, and so must a preload"
	tap_done
fi

# family FOLDER MODE
family() {
	mkdir -p "$1"
	"$heaptally" run -q --children -O seed=1 -o "$1/a.htr" -- \
		"$top_builddir/tests/tools/tree/family" "$2"
}
# mib: the sum of the last fields of the input, in whole MiB.
mib() { awk '{ sum += $NF } END { printf "%.0f\n", sum / 2^20 }'; }
# held REGEX: by those folded lines in $out.
held() { grep -E -- "$1" <<<"$out" | mib; }
holders() { echo "$(held load_config) $(held hungry_query) $(held serve_client) $(held .)"; }

hungry=$(family tree hungry)
folded tree
is "folded: each holder, and the parent's heap once" "$status $(holders)" "0 64 48 24 136"
is "one line for each stack, the heaviest first" \
	"$(grep -Eo 'load_config|hungry_query|serve_client' <<<"$out" | xargs)" \
	"load_config hungry_query serve_client"
like "it says what it added" "$err" 'sum of 5 processes.*counts once'
merged=$out total=$(weight)
folded tree/*.htr tree/a.htr
is "files are as their folder, and one given twice counts once" "$out" "$merged"
must "$heaptally" pack tree -o tree.htp 2>/dev/null
folded tree.htp
is "and so is their pack" "$out" "$merged"
folded tree/a.[0-9]*.htr
is "without the parent, what it left counts once" "$(held inherited) $(held .)" "64 136"
run export -f folded --by=process tree
is "--by=process names the hungry one" \
	"$(held "^family:$hungry;.*hungry_query") $(cut -d';' -f1 <<<"$out" | sort -u | wc -l) $(weight)" \
	"48 5 $total"
run export -f folded --by=label,process --trim tree
like "and combines with label, here the thread's name" "$out" "^family:$hungry;family;.*;hungry_query [0-9]+\$"
folded --profile=allocated tree
is "--profile=allocated" "$(holders)" "64 48 24 136"
folded --at=0 tree
is "--at leaves out those that had not begun" "$status $(held 'hungry|serve')" "0 0"
family spikes spikes
folded --profile=peak spikes
like "--profile=peak has each one's own, or just short of it" \
	"$(held hungry_query) $(held load_config)" '^(18[5-9]|19[0-2]) 64$'

run export --at=1ms tree
failed "--at for counters" 1 "names no host"
run export -f folded --at=1h tree
failed "--at past the end" 1 "past the end"
run export -f julia tree
failed "a format for one host" 1 "holds one host"

if have_pprof; then
	flat() { awk -v f="$1" '$6 == f { print $1 + 0 }' <<<"$out" | mib; }
	run export tree -o tree.pb.gz
	pprof -top -nodefraction=0 -unit=B tree.pb.gz
	is "pprof: the same holders" \
		"$status/$err $(flat load_config) $(flat hungry_query) $(flat serve_client)" "0/ 64 48 24"
	like "and total" "$out" "of ${total}B total"
	pprof -top -unit=B "-tagfocus=host=^family:$hungry\$" tree.pb.gz
	is "a label narrows it to one process" "$(flat hungry_query) $(flat serve_client)" "48 0"
	pprof -top -unit=B -alloc_space tree.pb.gz
	is "what was allocated" "$(flat load_config) $(flat serve_client)" "64 24"

	# A module of the second may be loaded where one of the first has been.
	record other.htr keep=10
	run export tree other.htr -o mixed.pb.gz
	pprof -raw mixed.pb.gz
	is "each function is in its own program's mapping" "$(awk '
		$4 == "keep" || $4 == "hungry_query" { of[substr($3, 3) ":"] = $4 }
		/^Mappings/ { below = 1 }
		below && $1 in of { sub(/.*\//, "", $3); print of[$1], $3 }' <<<"$out" | xargs)" \
		"hungry_query family keep host"
fi

run export tree
is "text: a table for each, and what four inherited" \
	"$(grep -c ^host <<<"$out") $(held '^inherited ')" "5 256"
if have jq; then
	run export -f json tree
	is "json: less what is inherited, it adds up" "$(jq 'select(.current).rows[] |
		select(.kind == "purpose") | .live_bytes - (.inherited_bytes // 0)' <<<"$out" | mib)" 136
	is "and says who forked whom" "$(jq -sc 'map(select(.type == "host")) |
		.[0].pid as $first | map([.forked, .parent_pid == $first]) | unique' <<<"$out")" \
		'[[false,false],[true,true]]'
	is "each has the lines that it has alone" "$(grep -v '"type":"host"' <<<"$out" |
		sed -E 's/,"inherited_bytes":[0-9]+//g' | sort)" \
		"$(for one in tree/*.htr; do
			"$heaptally" export -f json "$one" 2>/dev/null
		done | grep -v '"type":"host"' | sort)"
fi
if have promtool; then
	run export tree -o tree.prom
	ok "promtool has no complaint" promtool check metrics <tree.prom
	cat >sum.yml <<-END
		tests:
		- input_series:
		$(sed -En "s/^(heaptally_(live|inherited)_bytes\{.*) (.*)/  - { series: '\1', values: '\3' }/p" tree.prom)
		  promql_expr_test:
		  - expr: round(($(grep '^sum.*heaptally_inherited' "$top_srcdir/docs/formats.md")) / 2^20)
		    exp_samples: [{ labels: '{process="family"}', value: 136 }]
	END
	ok "the manual's query counts what is shared once" promtool test rules sum.yml
fi
if have protoc; then
	run export tree -o tree.pftrace
	out=$(protoc -I "$top_srcdir/tests/export/format" --decode=Trace trace.proto <tree.pftrace)
	is "perfetto: five processes, and what four inherited" \
		"$(grep -c 'process_name: "family"' <<<"$out") $(grep -c '"inherited malloc/2K-4K"' <<<"$out")" "5 4"
fi

head -c 5000 tree/a.htr >tree/cut.htr
folded tree
is "a damaged member is named, and the rest are written" \
	"$status $(grep -c 'cut.htr: ' <<<"$err") $(held .)" "1 1 136"

mkfifo go
family "$HEAPTALLY_DIR" idle <go >ready &
idle=$!
exec {go}>go
await test -s ready
folded --all
is "--all counts what live hosts share once" "$(holders)" "64 0 32 96"
exec {go}>&-
wait "$idle"

tap_done
