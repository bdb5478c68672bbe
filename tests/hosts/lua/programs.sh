#!/bin/bash
# SPDX-License-Identifier: MIT
# The preload in other programs than the interpreter.
# shellcheck source=tests/hosts/lua/lua.bash
. "${top_srcdir:?run this through make check}/tests/hosts/lua/lua.bash"

source=$(<"$top_srcdir/tests/hosts/lua/program.c")

compile program "$source" "${lua_flags[@]}"
record --host=lua -O seed=1,budget=off -- ./program
is "with the shared library, all states add up" "$status/$(total 4)" "0/$out"
ok "a coroutine that C resumes has its stack" test "$(stacks_hold ';job')" -ge $((2 << 23))

# Only the state from luaL_newstate() is in reach, and not the call that resumes.
if compile static "$source" -rdynamic -Wl,-Bstatic "${lua_flags[@]}" -Wl,-Bdynamic -lm -ldl 2>/dev/null; then
	record --host=lua -- ./static
	is "with Lua linked in, one of the two" "$status/$(($(total 4) >> 23))" 0/1
else
	skip "Lua has no static library here"
fi

compile plugin.so "$source" -shared -fPIC -Dmain=work "${lua_flags[@]}"
compile loader '#include <dlfcn.h>
int main(void) { return ((int (*)(void))dlsym(dlopen("./plugin.so", RTLD_NOW), "work"))(); }' -ldl
record --host=lua -- ./loader
is "a Lua that is loaded late runs as it does alone" "$out" "$(./loader)"
like "and is said to be out of reach" "$status $err" '^125 .*no Lua 5.4 state'

printf '#!/usr/bin/env lua5.4\nbig = ("x"):rep(1 << 20)\n' >script
chmod +x script
record --host=lua -- sh -c 'exec ./script'
ok "a script behind a shell and env" test "$(live string "$(counters)")" -gt $((1 << 20))

record --host=lua -- sh -c './script; true'
like "a script in a child" "$status $err" '^125 .*add --children$'
record --host=lua --children -- sh -c './script; ./script; true'
like "is recorded with --children" "$status ${err//$'\n'/ }" \
	'^0 .* processes +2 recorded, not the command itself.*the recordings are .*r\.\[0-9\]\*\.htr'
none "and what ran in turn is not added up" "$(grep 'In 2 processes' <<<"$err")"
record --host=lua --children -- true
like "an earlier run's children don't count" "$status $err" '^125 .*no Lua 5.4 state'

record --host=lua -- true
like "a program without Lua" "$status $err" '^125 .*no Lua 5.4 state'
tap_done
