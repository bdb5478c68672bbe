#!/bin/bash
# SPDX-License-Identifier: MIT
# Folded stacks, against the host's own figures and flamegraph.pl.
# shellcheck source=tests/tools/profile/profiles.bash
. "${top_srcdir:?}/tests/tools/profile/profiles.bash"

record a.htr keep=10 churn=100 spike=50000 twice=5
folded a.htr
is "live by default; two lines of one function are one stack" "$status/$out" \
	$'0/keep 10000\ntwice 11'
folded a.htr --profile=allocated
is "allocated" "$out" $'spike 50000\nkeep 10000\nchurn 6400\ntwice 11'
folded a.htr --profile=peak
is "peak" "$out" $'spike 50000\nkeep 10000'
run export a.htr -o a.folded
like "the suffix picks the format" "$(<a.folded)" ';main;keep 10000$'

record note.htr note=99
folded note.htr
like "our header's inline function is no frame of the host's" \
	"$out" '^note 99$'

record deep.htr deep=3000
folded deep.htr
is "3,000 frames keep their root" "$out" "$(printf 'deep;%.0s' {2..3000})deep 3000"
record cut.htr,stack-depth=3 deep=10
folded cut.htr
is "a cut stack is marked" "$out" "[cut];deep;deep;deep 3000"
like "and counted" "$err" '1 of 1 samples .*\[cut\]'

record full.htr,max-sites=64 many=1000
folded full.htr
like "overflow is visible" "$out" '^\[overflow\] [0-9]+$'
is "and keeps its weight" "$(weight)" 100000
like "and says what to do" "$err" 'overflow.*max-sites'
record untracked.htr,max-live=64 keep=5000
folded untracked.htr
like "so do samples that can't be followed" "$err" 'never as live.*max-live'

record many.htr,max-sites=65536 many=20000
folded many.htr
is "20,000 stacks stay apart" "$(sort -u <<<"$out" | grep -c 'branch 100$')" 20000

record names.htr 'script=a;b' 'script=worker 7' $'script=new\nline\033\xc1\xae'
folded names.htr
is "a host's frames, with names that can't break a line" "$(sort <<<"$out")" \
	'<module>;app/anonymous.lua:12;a\073b 777
<module>;app/anonymous.lua:12;new\012line\033\301\256 777
<module>;app/anonymous.lua:12;worker\0407 777'

flamegraph=$(command -v flamegraph.pl ||
	echo /usr/share/perl5/Devel/NYTProf/flamegraph.pl)
if [[ -f $flamegraph ]]; then
	"$heaptally" export -f folded names.htr >>a.folded 2>/dev/null
	try perl "$flamegraph" --countname=bytes --minwidth=0 a.folded
	is "flamegraph.pl ignores no line" "$status/$err" 0/
	like "its total is ours" "$out" '>all \(12,342 bytes'
	like "and a function's" "$out" '>keep \(10,000 bytes'
	like "and a name that ends in a number" "$out" '>worker.0407 \(777 bytes'
else
	skip "not installed: flamegraph.pl"
fi

record empty.htr
folded empty.htr
is "no samples: no lines" "$status/$out" 0/
like "and a hint" "$err" 'no allocation has been sampled'
must "$host" record=none.htr,profile=0 keep=1
for format in folded pprof; do
	echo old >kept
	run export --format=$format none.htr -o kept
	failed "$format with no profile" 1 "no heap profile.*sample-bytes"
	is "$format leaves the old file" "$(<kept)" old
	run export --format=$format deep.htr -o /dev/full
	failed "$format to a full disk" 1 "No space left"
done

tap_done
