#!/bin/bash
# SPDX-License-Identifier: MIT
# No reader takes a collected heap's garbage for held, or trusts a biased sampler.
# shellcheck source=tests/tools/profile/profiles.bash
. "${top_srcdir:?}/tests/tools/profile/profiles.bash"

record other.htr keep=8
host=$top_builddir/tests/tools/profile/collected

# holders RECORDING [OPTION...]: the MiB of each function, in the order of their names.
holders() {
	folded "$@"
	awk '{ sum[$1] += $NF } END { for (f in sum) printf "%s=%.0f\n", f, sum[f] / 2^20 }' \
		<<<"$out" | LC_ALL=C sort | xargs
}
said() { "$heaptally" "$@" 2>&1 | tr -s ' \n' ' '; }
# blamed KIND: the holders of those findings in c.htr.
blamed() { "$heaptally" explain c.htr | awk -v kind="$1" '$1 == kind { print $2 }' | xargs; }
times() { grep -o -- "$1" <<<"$2" | wc -l; }

for options in sample-bytes=all sample-bytes=on; do
	record "c.htr,$options" ""
	is "$options: survivors, and all of malloc's" "$(holders c.htr)" "keep=40 native=12"
	like "live has the garbage" "$(holders c.htr --profile=live)" '^churn=(9.|10.) keep=.. native=12$'
	like "so has the peak" "$(holders c.htr --profile=peak)" '^churn=(9.|10.) keep=.. native=1[12]$'
	is "the past has none" "$(holders c.htr --at=1.05s)" "keep=22 native=8"
	is "the leak is blamed" "$(blamed growth), $(blamed holder)" "keep, keep"
done
like "profile names its view" "$(said profile c.htr)" \
	' survived % .*survived collection 20, at 1.9s.* About 96.0 MiB more is newer'
like "or warns" "$(said profile --profile=live c.htr)" ' live % .*This includes garbage'
like "top does" "$(said top --plain c.htr)" 'SURVIVED.* 40.0 MiB .*survived collection 20'
like "and diff" "$(said diff --from=1.05s c.htr)" 'survived bytes, by holder 22.0 MiB 40.0 MiB .* keep'
run export -o c.pb.gz c.htr
like "and pprof's comments" "$(gzip -dc c.pb.gz | tr -cd '[:print:]')" 'inuse values: .*survived collection 20'
must "$heaptally" pack c.htr -o c.pack 2>/dev/null
is "a pack has it" "$(holders c.pack)" "keep=40 native=12"
like "a sum says who has it" "$(said profile c.htr other.htr)" ' survived % .*In 1, the collected heap is what survived'
run profile --profile=survived other.htr
failed "a host with no marks" 1 'no view of survivors: .*htally_mark_survivors'

record c.htr level
is "garbage is no growth" "$(blamed growth), $(blamed holder)" ", keep"
record c.htr "rare pools"
is "a few collections show a leak, and a pool inside is no other" "$(blamed growth)" keep
record c.htr "rare level"
is "they show none where there is none" "$(blamed growth)." .
record c.htr "level drip"
is "malloc's growth shows beside it" "$(blamed growth)" native
record c.htr late
is "what came between a collection and its mark is left out" "$(holders c.htr)" "keep=40 native=12"
record c.htr,sample-bytes=on teardown
like "a heap that was taken down is shown at its fullest" "$(said explain c.htr)" 'holder keep \(app:1\) held 40.0 MiB'
for seed in 1 2 3 4; do
	record "c.htr,sample-bytes=on,seed=$seed" plain
	like "with no counters, the reserved pages bound it" "$(holders c.htr)" '^keep=(2[89]|3.|40) native=12$'
done
for seed in 1 2 3 4; do
	record "c.htr,sample-bytes=64K,seed=$seed" "picked=$seed"
	like "a lone grower has all of the growth" "$(said explain c.htr)" \
		'growth keep \(app:1\) kept growing: [^,]*, or 2[0-3]\.. MiB/s'
done
# Such a budget soon widens the distance to more than keep() has left to allocate.
covered=0
for seed in $(seq 20); do
	record "c.htr,sample-bytes=on,budget=0.005%,seed=$seed" "picked=$seed"
	for view in survived allocated; do
		covered=$((covered + $("$heaptally" profile --profile=$view c.htr 2>/dev/null |
			awk '$NF ~ /objects/ && / keep / { print ($8 != "KiB" && $7 >= 40) }')))
	done
done
ok "a holder's interval allows for a runtime's later, wider distance" test $covered -ge 38
record c.htr,sample-bytes=on never
is "with no collection, nothing is said to grow" "$(blamed growth)." .
like "and the holder has a caveat" "$(said explain c.htr)" 'garbage included, as no collection had ended'
run export --profile=survived -f folded c.htr
failed "that view is refused" 1 'no collection has ended yet'

{ "$host" "record=$tmp/c.htr,sample-bytes=on" killed; } 2>/dev/null
is "it outlasts SIGKILL, with the default budget" \
	"$(holders c.htr | sed 's/.*native=/native=/'), $(folded c.htr && echo $(($(weight) >> 20)))" "native=12, 52"
mkfifo in out
"$host" "record=$tmp/c.htr,sample-bytes=all,budget=off" wait <in >out &
reap $!
exec {input}>in
read -r <out
is "a live host shows it" "$(holders c.htr)" "keep=40 native=12"
must "$heaptally" pack c.htr -o c.pack 2>/dev/null
is "and so does its pack" "$(holders c.pack)" "keep=40 native=12"
exec {input}>&-
ended $!

section=$(od -An -tu8 -j $((24 + 28 * 16)) -N 8 c.htr)
poke c.htr $((section)) 4000000000
run profile c.htr
failed "a damaged section" 1 'the survivors have a wrong shape'

record fair.htr,sample-bytes=on ""
record c.htr,sample-bytes=on skewed
record d.htr,sample-bytes=on skewed
must "$heaptally" pack c.htr -o c.pack 2>/dev/null
for words in "profile c.htr" "profile c.pack" "profile fair.htr c.htr d.htr" "explain c.htr" \
	"explain fair.htr c.htr d.htr" "top --plain c.htr" "export -f folded c.htr" \
	"diff c.htr d.htr" "diff fair.htr c.htr" "diff --from=1s c.htr"; do
	# shellcheck disable=SC2086 # they are words
	text=$(said $words)
	is "$words: the reason once, as text" "$(times 'it skips' "$text") $(times $'\033' "$text")" "1 0"
done
text=$(said profile c.htr)
like "the biased holder has no interval" "$text" '% \? [0-9]+ keep'
like "malloc's has one" "$text" ' - 12.0 MiB 3072 native'
like "a sum has none" "$(said profile fair.htr c.htr)" '% \? [0-9]+ keep'
like "diff has no margin" "$(said diff fair.htr c.htr)" 'MiB \? keep'
like "nor top" "$(said top --plain c.htr)" 'MiB \? [0-9]+ objects keep'
like "findings say what they rest on" "$(said explain c.htr)" \
	'rests on biased samples.* \(by biased samples\).* caution The host.s sampler is biased'
run export -o c.pb.gz c.htr d.htr
is "pprof has the reason once" "$(times 'it skips' "$(gzip -dc c.pb.gz | tr -cd '[:print:]')")" 1

tap_done
