#!/bin/bash
# SPDX-License-Identifier: MIT
# The heap at a past moment, by the program's own clock.
# shellcheck source=tests/tools/explain/explain.bash
. "${top_srcdir:?}/tests/tools/explain/explain.bash"

plant r two_spikes
{ read -r first_from first_to && read -r second_from second_to; } <r.out
first=$(((first_from + 3 * first_to) / 4))ms
second=$(((second_from + 3 * second_to) / 4))ms
between=$(((first_to + 3 * second_from) / 4))ms

near "the first spike" "$(held r first_batch --at=$first)" $((60 << 20)) 3
is "without the second" "$(held r second_batch --at=$first)" 0
near "the second" "$(held r second_batch --at=$second)" $((30 << 20)) 3
is "and between them, neither" "$(held r _batch --at=$between)" 0
near "but the cache" "$(held r cache_put --at=$between)" 10000000 3
run profile --at=$second r.htr
like "profile says which moment it shows" "$out" '; the heap as it was at [0-9.]+m?s$'
like "and who held it" "$(sed -n 4p <<<"$out")" second_batch
run export --at=$first r.htr
near "export gives the counters then" "$(live 1M-2M)" $((60 << 20)) 3
is "explain names both spikes" \
	"$(found r 'map(.holder // empty | select(endswith("_batch"))) | unique | join(" ")')" \
	"first_batch second_batch"

holders() { awk '/by holder$/ { on = 1; next } on && /malloc\//' <<<"$out"; }
run diff --from=$first --to=$second r.htr
like "diff between the spikes: one went" "$(holders | sed -n 1p)" ' -(5[89]|60)\.[0-9] MiB .* first_batch'
like "and one came" "$(holders | sed -n 2p)" ' \+(29|30)\.[0-9] MiB .* second_batch'
like "its rows are of the same moments" "$out" '^purpose +malloc +1M-2M .* -(29|30|31)\.[0-9] MiB'
run diff --from=$between r.htr
like "to the end, the leak comes first" "$(holders | sed -n 1p)" ' leak '
run diff --to=$first --folded r.htr
like "--from is the start unless it is given" "$out" 'first_batch 0 6[0-9]{7}$'

# Its whole cache is replaced, so the estimates for that differ by chance.
plant noisy own_class
run diff --from=1s --to=2s noisy.htr
like "noise does not outrank a change" "$(holders | sed -n 1p)" ' leak '

run profile --at=1h r.htr
failed "a time past the end" 1 "past the end of the recording"
run profile --at=soon r.htr
failed "no time" 2 "--at"
run profile --at=1s --profile=peak r.htr
failed "--at with another view" 2 "live heap"
run export --at=1s --format=perfetto r.htr
failed "or a whole trace" 2 "does not apply"
run export --at=1s --format=julia r.htr
failed "or the latest census" 2 "does not apply"
run diff --from=2s --to=1s r.htr
failed "a stretch backwards" 2 "later than"
run profile --at=1ms old.htr
failed "a recording from the first release" 1 "an earlier heaptally"
run diff --from=0 old.htr
like "whose counters can still be compared" "$out" '^purpose +malloc +2K-4K +0 +20040000 '

tap_done
