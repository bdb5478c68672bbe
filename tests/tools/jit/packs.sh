#!/bin/bash
# SPDX-License-Identifier: MIT
# A pack keeps the names from a perf map, and never reads another's.
# shellcheck disable=SC2119 # those arguments are optional
# shellcheck source=tests/tools/jit/jit.bash
. "${top_srcdir:?}/tests/tools/jit/jit.bash"

generate
mv r.htr first.htr
three outer 'JS:*fill /app/a.js:5:19' 'JS:^alloc node:buffer:1:1' >"$beside"
first=$id
generate
run pack r.htr -o nameless.htp
three outer large small >"$beside"
run pack first.htr r.htr -o both.htp
is "pack" "$status" 0
mkdir kept && mv perf-*.map kept

folded "both.htp:$id"
is_named "a pack has the names"
is "each member's own, with file and line" "$(holder 4 "both.htp:$first")" 'fill  a.js:5'
is "a library is still skipped" "$(holder 2 "both.htp:$first")" outer
run pack both.htp -o again.htp
folded "again.htp:$id"
is_named "and so has a pack of that"

three wrong wrong wrong >"$map" && touch -d "@$moment" "$map"
folded "both.htp:$id"
is_named "a map on the reader's machine is not used"
folded nameless.htp
is_unnamed "nor if the packer had none" "no /tmp/perf-PID.map"
rm "$map"
HEAPTALLY_DEBUG_PATH=kept folded nameless.htp
is_named "unless the user supplies it"

tap_done
