#!/bin/bash
# SPDX-License-Identifier: MIT
# No total counts a nested space's bytes twice, also after a kill.

# shellcheck source=tests/export/format/scenes.bash
. "${top_srcdir:?}/tests/export/format/scenes.bash"
have jq || tap_done

listed() { run list && awk -v pid="$pid" '$1 == pid { print $6, $7 }' <<<"$out"; }

scene nested name=nested
slay "$pid"
is "list" "$(listed)" "10.0MiB 16.0MiB"
run top "$pid"
like "top" "$out" '^Memory +10.0 MiB used of 16.0 MiB mapped +alloc 10.0 MiB/s'
like "which still has the inner rows" "$out" '^pool/nodes +5.00 MiB '
run explain --json "$pid"
like "explain" "$(jq -r '.findings[] | select(.kind == "peak") | "\(.bytes) \(.text)"' <<<"$out")" \
	'^10485760 .* The space the arena lives in malloc, and is not counted again\.'
run check --max-peak=10M --max-live=10M "$pid"
is "check" "$status" 0

run cat "$pid"
same "text" "$(grep ^inside <<<"$out")" <<'END'
inside   the\040arena malloc arenas
inside   pool the\040arena slabs
END
run export -f json "$pid"
is "JSON: the manual's sum" "$(jq 'select(.current) |
	[.rows[] | select(.kind == "purpose" and (.inside | not)).live_bytes] | add' <<<"$out")" \
	10485760
run report "$pid" -o nested.html
ok "the report knows" grep -qF '"inside":[{"space":"malloc","name":"arenas"}]' nested.html

scene nested name=uncounted 0
is "if the outer purpose counts nothing, the next space in stands for it" \
	"$(listed)" "6.00MiB 8.00MiB"
tap_done
