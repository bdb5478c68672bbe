#!/bin/bash
# SPDX-License-Identifier: MIT
# A nested space's bytes are in each view once, whichever levels are sampled.
# shellcheck source=tests/tools/profile/profiles.bash
. "${top_srcdir:?}/tests/tools/profile/profiles.bash"

host=$top_builddir/tests/tools/profile/nested

# holders OPTION...: the MiB of each function, in the order of their names.
holders() {
	folded n.htr "$@"
	awk '{ sum[$1] += $NF } END { for (f in sum) printf "%s=%.0f\n", f, sum[f] / 2^20 }' \
		<<<"$out" | LC_ALL=C sort | xargs
}
findings() { "$heaptally" explain n.htr 2>/dev/null | xargs; }
# figure NAME: the profile's own, in MiB.
figure() {
	"$heaptally" export -f text n.htr 2>/dev/null |
		awk -v name="$1" '$1 == "profile" && $2 == name { printf "%.0f\n", $3 / 2^20 }'
}

for options in sample-bytes=on sample-bytes=all; do
	record "n.htr,$options" "outer inner declare"
	is "$options: chunks keep their free room" "$(holders)" "fetch=16 fill=48 other=16"
	is "allocated likewise" "$(holders --profile=allocated)" "fetch=16 fill=48 other=16"
	like "the holder" "$(findings)" 'holder fill .* 60% of the 80.0 MiB live'
	like "the growth" "$(findings)" '^growth fill .* in arena/nodes'
	like "the peak" "$(findings)" 'peaked at 80.0 MiB.* not counted again. fate'

	record "n.htr,$options" "outer inner declare drain"
	is "after half is freed" "$(holders)" "fetch=8 fill=24 other=16"
	like "its peak" "$(holders --profile=peak)" '^fetch=1[67] fill=4[78] other=16$'
	like "the library's live figure" "$(figure live-bytes)" '^(4[2-9]|5[0-4])$'
	is "and its peak" "$(figure peak-bytes)" 80

	record "n.htr,$options" "outer inner declare deep"
	is "three deep" "$(holders)" "fetch=16 fill=48 other=16 reserve=16"
	record "n.htr,$options" "outer declare"
	is "only the outer level" "$(holders)" "fetch=64 other=16"
	like "is blamed for the growth" "$(findings)" '^growth fetch .* by 6[34]\.. MiB'
	record "n.htr,$options" "inner declare"
	is "only the inner level" "$(holders)" "fill=48"
done

record n.htr "outer inner"
is "with no word from the host" "$(holders)" "fetch=16 fill=48 other=16"
record n.htr,sample-bytes=on "outer inner"
folded n.htr
like "its estimates stay within the counters" "$(($(weight) >> 20))" '^(7.|80)$'

record n.htr,sample-bytes=on "outer inner declare reuse"
is "chunks that are used again take nothing from others" \
	"$(holders --profile=allocated)" "fill=123 other=16"

# No sample says which of the two made the chunks. Each really has 16 MiB.
record n.htr "outer inner declare shared"
run profile n.htr --depth=1
like "a shared purpose adds up" "$(squeezed)" '80.0 MiB 100% 80.0 MiB - 80.0 MiB'
like "one's interval" "$(squeezed)" ' 16.0 MiB - 32.0 MiB 64 fetch'
like "and the other's" "$(squeezed)" ' 0 B - 16.0 MiB 16 other'

tap_done
