#!/bin/bash
# SPDX-License-Identifier: MIT
# The purposes against Lua's own count, and the cycles against a finalizer's.
# shellcheck source=tests/hosts/lua/lua.bash
. "${top_srcdir:?run this through make check}/tests/hosts/lua/lua.bash"

for mode in incremental generational; do
	for ending in return exit close; do
		lua "" churn.lua $mode $ending
		is "$mode, $ending: the total is Lua's count" "$(total 4)" "$out"
	done
done
lua "" -E churn.lua incremental return
is "also under -E" "$(total 4)" "$out"

lua sample-bytes=all,stack-depth=2 churn.lua incremental return
is "with every block sampled" "$(total 4)" "$out"
is "the live profile is Lua's count too" "$(stacks_hold .)" "$out"

# surplus BITS: the samples' allocated bytes over the counters', for an array
# that doubles up to 2^BITS values of 16 bytes.
surplus() {
	lua sample-bytes=all -e "local t = {} for i = 1, 1 << $1 do t[i] = i end"
	echo $(($(stacks_hold . allocated) - $(total 6)))
}
is "a resize is its growth, to the profile as to the counters" \
	"$(surplus 16)" "$(surplus 10)"
lua "" -e "local t = {} for i = 1, 1 << 20 do t[i] = i end"
between "so estimates are scaled to them" \
	$(($(stacks_hold . allocated) - $(total 6))) -20 20

launch --host=lua -o r.htr -- lua5.4 churn.lua generational wait
is "it is exact while the script waits" "$(total 4)" "$reply"
land

# Lua itself says what 1000 of a kind take. One more is made first, so that
# what they share exists by then.
cat >kind.lua <<'LUA'
local make, kept = load("local i = ... return " .. arg[1]), {}
for i = 0, 1000 do kept[i] = false end
for i = 0, tonumber(arg[2]) do kept[i] = make(i) end
collectgarbage()
collectgarbage()
io.write(math.tointeger(collectgarbage("count") * 1024))
os.exit()
LUA
kind() {
	local before after count purpose growth sum=0 grew=()
	lua "" kind.lua "$1" 0000
	before=$(counters) count=$out
	lua "" kind.lua "$1" 1000
	after=$(counters)
	for purpose in string table function userdata thread upvalue prototype other; do
		growth=$(($(live $purpose "$after") - $(live $purpose "$before")))
		# Less than a byte each is the odd call frame.
		((growth >= 1000)) || continue
		grew+=("$purpose")
		sum=$((sum + growth))
	done
	is "$1 is ${*:2}" "${grew[*]} $(((out - count - sum) / 1000))" "${*:2} 0"
}
kind '("x"):rep(99)' string
kind '{}' table
kind '{1, 2, 3}' table other
kind 'function() end' function
kind 'function() return i end' function upvalue
kind 'string.gmatch("", "")' function userdata
kind 'coroutine.create(print)' thread other
kind 'load("")' function upvalue prototype other

cat >cycles.lua <<'LUA'
collectgarbage(arg[1])
collectgarbage()
local cycles, meta = 0, {}
function meta.__gc() cycles = cycles + 1 setmetatable({}, meta) end
setmetatable({}, meta)
while cycles < tonumber(arg[2]) do local _ = {} end
collectgarbage()
io.write(cycles)
LUA
for mode in incremental generational; do
	lua "" cycles.lua $mode 0
	base=$(($(collections) - out))
	lua "" cycles.lua $mode 50
	is "$mode: cycles are those that a finalizer sees" \
		"$(collections)" $((base + out))
done
lua "" -e 'collectgarbage("stop")'
base=$(collections)
lua "" -e 'collectgarbage("stop") for _ = 1, 5 do collectgarbage() end'
is "five full collections are five" "$(collections)" $((base + 5))
lua "" -e 'collectgarbage("stop") os.exit()'
is "closing the state is none" "$(collections)" "$base"

lua exact=0 leak.lua
is "exact=0 counts nothing" "$(total 6)" 0
ok "but samples" test "$(stacks_hold remember)" -gt 10000000
tap_done
