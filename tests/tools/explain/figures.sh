#!/bin/bash
# SPDX-License-Identifier: MIT
# No view of a profile contradicts the counters.
# shellcheck source=tests/tools/explain/explain.bash
. "${top_srcdir:?}/tests/tools/explain/explain.bash"

peak_of() { counters "$1.htr" | awk '$1 == "mapped" { print $8 }'; }

plant level level
for view in live peak; do
	near "a level heap, $view" "$(held level . --profile=$view)" 20000000 1
done
near "all that it allocated" "$(held level . --profile=allocated)" $((64 * 20000000)) 1
near "cat has the same peak" \
	"$(counters level.htr | awk '$1 $2 == "profilepeak-bytes" { print $3 }')" 20040000 1
run profile level.htr
like "profile says what it covers" "$out" \
	'^Scaled to the exact counters, which have 19.1 MiB: [0-9]+% of .* RSS'
between "a default recording's size" "$(stat -c %s level.htr)" 1 $((16 << 20))

# Each sample of small objects stands for the distance, and little more.
plant plain small_objects budget=off
samples=$(sed -n 's/^  samples *\([0-9]*\),.*/\1/p' plain.err)
near "--raw gives the plain estimate" "$(held plain . --raw)" $((samples << 19)) 1
near "holders have the bytes that they asked for" "$(held plain ';leak ')" 4000000 1
is "and rounding makes up the counters' figure" "$(held plain .)" "$(total 4 plain.htr)"

plant sparse tiny sample-bytes=1G
is "what has no sample is a holder too" "$(held sparse 'not sampled')" "$(total 4 sparse.htr)"
run profile --raw sparse.htr
like "and no sample is no certainty" "$out" '0 B - [0-9.]+ GiB .*\(total\)'

plant busy behind_buffers
run profile busy.htr
like "the budget's work is told" "$out$err" 'for the busiest|to keep within the budget'

# The first samples use this budget up, and the rest of the leak has none.
for seed in 1 2 3 4 5; do
	plant blind small_objects budget=0.01%,sample-bytes=4K,seed=$seed
	run profile blind.htr
	grep -E ' leak ' <<<"$out"
done >blind.rows
between "a leak that the budget stopped sampling is listed" "$(wc -l <blind.rows)" 1 5
is "and its interval reaches the truth, 3.81 MiB" \
	"$(awk '$8 != "MiB" || $7 < 3.8' blind.rows | wc -l)" 0

# The heap ends level, at 19.1 MiB, but its churn leaves it few samples or none.
for budget in 0.05% 0.1%; do
	plant thinned slow_to_fill exact=0,budget=$budget
	is "budget=$budget: thinned samples are not taken for freed memory" \
		"$(found thinned 'map(select(.text | test("was freed|lies outside"))) | length')" 0
	run profile thinned.htr
	like "budget=$budget: and the total's interval takes in the heap" \
		"$(grep -m 1 '(total)$' <<<"$out")" ' - (19|2[0-9])\.[0-9] MiB '
done

plant inexact level exact=0
between "with exact=0 the peak is within what was mapped" \
	"$(held inexact . --profile=peak)" 8000000 "$(peak_of inexact)"

# spikes_covered OPTIONS: in how many of 20 runs the peak's interval has the truth.
spikes_covered() {
	local seed truth
	for seed in {1..20}; do
		truth=$("$heaptally" run -q -o spiky.htr -O "seed=$seed,$1" -- "${planted%/*}/shapes" spiky |
			awk '{ sum += $3 } END { printf "%.1f", sum / 2 ^ 20 }')
		"$heaptally" profile --profile=peak spiky.htr 2>/dev/null |
			awk -v truth="$truth" '/\(total\)$/ && $8 == "MiB" && $4 <= truth && truth <= $7'
		rm spiky.htr
	done | wc -l
}
between "a spike between looks that the budget spread" "$(spikes_covered budget=0.01%)" 18 20
between "and one between two readings of what is mapped" "$(spikes_covered exact=0)" 10 20

between "the first release's peak was too high" "$(held old . --profile=peak --raw)" 26000000 99000000
near "and is now corrected" "$(held old . --profile=peak)" 20000000 1
near "as is its live heap" "$(held old .)" 20000000 1
near "its finding" "$(found old 'map(select(.kind == "peak"))[0].bytes')" 20000000 1

# shellcheck source=tests/tools/profile/pprof.bash
. "$top_srcdir/tests/tools/profile/pprof.bash"
if have_pprof; then
	"$heaptally" export -o level.pb.gz level.htr 2>/dev/null
	pprof -top -unit=B level.pb.gz
	near "pprof" "$(sed -n 's/.* of \([0-9]*\)B total$/\1/p' <<<"$out")" 20000000 1
fi

tap_done
