#!/bin/bash
# SPDX-License-Identifier: MIT
# Samples get the script's function, file and line, in coroutines too.
# shellcheck source=tests/hosts/lua/lua.bash
. "${top_srcdir:?run this through make check}/tests/hosts/lua/lua.bash"
have_pprof || tap_done

table=$(lua5.4 -e 'collectgarbage("stop") local before = collectgarbage("count")
	local _ = {} io.write(math.tointeger((collectgarbage("count") - before) * 1024))')

# at MARK: the live bytes that pprof puts on that line.
at() {
	"$heaptally" export --format=pprof -o r.pb.gz r.htr 2>/dev/null
	pprof -top -lines -unit=byte -nodefraction=0 r.pb.gz
	awk -v want="$(place places.lua "$1")" '
		$NF == want { sum += $1 } END { printf "%.0f\n", sum }' <<<"$out"
}

lua sample-bytes=all places.lua 100
for mark in even odd resumed nested closed protected; do
	is "every table of the line '$mark'" "$(at $mark)" $((100 * table))
done
run export --format=folded r.htr
anonymous='function@places\.lua:[0-9]+'
like "a function under its chunk" "$out" '^chunk@places\.lua;plain[; ]'
like "a coroutine under its resumer" "$out" "^chunk@places\.lua;$anonymous;resumed[; ]"
like "and one within another" "$out" \
	"^chunk@places\.lua;$anonymous;outer;$anonymous;inner[; ]"
like "a function with no name, by where it starts" "$out" \
	";function@$(place places.lua anonymous)[; ]"

# About 340 samples a line: 25% is over four standard deviations.
lua sample-bytes=16K places.lua 100000
for mark in even odd resumed nested closed protected; do
	between "sampled, the line '$mark'" "$(at $mark)" $((75000 * table)) $((125000 * table))
done

lua sample-bytes=all -e 'debug.sethook(function() end, "l")' places.lua 100
is "under a script's own hook" "$(at odd)" $((100 * table))

lua sample-bytes=all -e 'local function dive(n)
	if n == 0 then big = ("x"):rep(1 << 20) else dive(n - 1) end end dive(1000)'
run export --format=folded r.htr
like "a deep stack is cut, and keeps its inner end" "$out" '^\[.*(;dive){100,128}[; ]'

lua5.4 -e 'io.write(string.dump(loadfile("places.lua"), true))' >stripped.luac
lua sample-bytes=all stripped.luac 100
is "stripped code runs" "$status" 0
ok "and its functions stay apart" test "$(stacks_hold 'function@\?:13[; ]')" -ge $((200 * table))
tap_done
