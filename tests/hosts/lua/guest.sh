#!/bin/bash
# SPDX-License-Identifier: MIT
# A script does under the preload just what it does alone.
# shellcheck source=tests/hosts/lua/lua.bash
. "${top_srcdir:?run this through make check}/tests/hosts/lua/lua.bash"

# same NAME ARG...: with every allocation sampled, and with a few.
same() {
	local alone distance
	try lua5.4 "${@:2}" <input
	alone="$status/$out/$err"
	for distance in all 4K; do
		record -q --host=lua -O sample-bytes=$distance,stack-depth=8 -- lua5.4 "${@:2}" <input
		is "$1, sample-bytes=$distance" "$status/$out/$err" "$alone"
	done
	ok "$1: recorded" test "$(total 6)" -gt 10000
}

echo 'print(6 * 7)' >input
echo 'print(#arg, arg[-1], arg[0], ...)' >args.lua
echo 'print("from a file")' >init.lua

same "hooks" hooks.lua
same "arguments" args.lua '' 'a b' -x --
same "standard input" -
same "interactive" -i
same "an error" -e 'local function f() error("no") end f()'
same "a syntax error" -e 'x ='
same "an error in a coroutine" -e 'coroutine.wrap(function() local t = {} t.x.y = 1 end)()'
same "os.exit" -e 'io.write("bye") os.exit(3)'
same "os.exit, closing, in a coroutine" \
	-e 'x = setmetatable({}, {__gc = function() print("gc") end})
	coroutine.wrap(function() os.exit(4, true) end)()'
same "finalizers and warnings" -W -e 'for i = 1, 3 do
	_G[i] = setmetatable({}, {__gc = function() print(i .. "!") error("x") end}) end'
same "too many coroutines" -e 'local function f() return coroutine.wrap(f)() end
	print((pcall(f)))'
same "globals" -e 'local n = 0 for _ in pairs(_G) do n = n + 1 end
	for _ in pairs(package.loaded) do n = n + 1 end print(n)'
same "a child" -e 'print(io.popen("lua5.4 input; printenv LD_PRELOAD"):read("a"))'
LUA_INIT='print(os.getenv("LUA_INIT"))' same LUA_INIT args.lua
LUA_INIT_5_4=@init.lua same LUA_INIT_5_4 args.lua
LUA_INIT='print(1)' same "LUA_INIT under -E" -E args.lua

lua "" -e 'local function f() return 1 + f() end print((pcall(f)))'
is "a stack overflow is caught" "$status/$out" 0/false

for mode in generational incremental; do
	for way in pcall index coroutine hooked; do
		record -q --host=lua -- lua5.4 -W overflow.lua $mode $way
		between "overflow by $way, $mode: the heap is kept" "$(total 4)" "$out" $((out + 999))
		ok "and collections go on" test "$(collections)" -gt 200
		[[ $way == hooked ]] || none "with no warning" "$err"
	done
done

launch --host=lua -o r.htr -- lua5.4 -e 'print(1) io.stdout:flush() while true do local _ = {} end'
kill -INT "$pid"
land
like "an interrupt is Lua's error" "$err" 'interrupted!'
tap_done
