#!/bin/bash
# SPDX-License-Identifier: MIT
# The first release's pack, which is never written again.
# shellcheck source=tests/tools/pack/pack.bash
. "${top_srcdir:?}/tests/tools/pack/pack.bash"

cp "$top_srcdir/tests/tools/pack/version-1.htp" old
is "the file is the one that was released" "$(cksum <old)" "277703571 2889"
if [[ $(printf '\1\0' | od -An -tu2) -ne 1 ]]; then
	skip "its recordings are little-endian"
	tap_done
fi

run cat old
is "its members" "$(grep -o 'old:.*' <<<"$err" | xargs)" \
	"old:3242 (app, exited) old:3244 (pages, exited) old:3246 (puppet, was live) old:3250 (puppet, died)"
folded old:3242
like "inlined frames" "$out" '^plugin;work;outer;middle;inner 4242$'
like "a host's own frames" "$out" ';leaf 777$'
like "addresses in a binary that was missing" "$out" '^plugin(;gone.so\+0x[0-9a-f]+){2} 4242$'
like "and the warning" "$err" 'warning: /tmp/app/./gone.so is missing'
run profile --by=line old:3242
like "files and lines" "$out" 'inner .*plugin.c:29'
run cat old:3242
is "counters" "$(live cache)" 20000
run pages --json old:3244
like "a census" "$out" '"vector"'
run cat old:3246
is "a host that was running" "$(live cache)" 5000
run cat old:3250
is "and one that was killed" "$(live cache)" 5001
tap_done
