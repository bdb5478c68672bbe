#!/bin/bash
# SPDX-License-Identifier: MIT
# A program reads, sets and shares its states' allocators as it does alone.
# shellcheck source=tests/hosts/lua/lua.bash
. "${top_srcdir:?run this through make check}/tests/hosts/lua/lua.bash"

source=$(<"$top_srcdir/tests/hosts/lua/allocators.c")

# same PROGRAM WAY: all but the last line, which is left in $count.
same() {
	try "./$1" "$2"
	local alone=${out%$'\n'*}
	record --host=lua -O sample-bytes=16K -- "./$1" "$2"
	is "$1, $2: runs as alone" "$status/${out%$'\n'*}" "0/$alone"
	count=${out##*$'\n'}
}

counted() {
	same "$@"
	is "$1, $2: is counted" "$(total 4)" "$count"
	ok "$1, $2: with its collections" test "$(collections)" -gt 3
}

# excused PROGRAM WAY REGEX
excused() {
	same "$1" "$2"
	like "$1, $2: has its cause" "$err" "caution +$3"
}

compile shared "$source" "${lua_flags[@]}" -pthread
for way in plain context argument wrap replace borrow many; do
	counted shared $way
done

# The first stack has another size in 5.4.0 and 5.4.1 than later.
older='
void *__real_luaM_malloc_(void *L, size_t size, int tag);
void *__wrap_luaM_malloc_(void *L, size_t size, int tag) {
	return __real_luaM_malloc_(L, size == 720 ? 800 : size, tag);
}'
static=(-O2 -rdynamic "-Wl,-Bstatic" "${lua_flags[@]}" "-Wl,-Bdynamic" -lm -ldl -pthread)
if compile static "$source" "${static[@]}" 2>/dev/null; then
	for way in plain argument wrap; do
		counted static $way
	done
	excused static context "1 heap was not counted:"
	excused static many "77 heaps were not counted:"
	excused static borrow "1 heap was not counted to the end"
	excused static replace "1 heap was not counted to the end"
	none "and no finding builds on that" "$(grep -E '^  (holder|growth|peak|resident) ' <<<"$err")"
	compile older "$source$older" "${static[@]}" -Wl,--wrap=luaM_malloc_
	counted older plain
else
	skip "Lua has no static library here"
fi

read -ra flags < <(pkg-config --cflags "$lua_package")
compile probe.so '#include <lua.h>
int luaopen_probe(lua_State *L) {
	void *arg;
	lua_Alloc alloc = lua_getallocf(L, &arg);
	lua_State *other = lua_newstate(alloc, arg);
	lua_pushboolean(L, !arg && lua_getallocf(other, NULL) == alloc &&
		!lua_gethook(other) && !lua_gethookmask(other));
	lua_close(other);
	return 1;
}' -shared -fPIC "${flags[@]}"
lua "" -e 'package.cpath = "./?.so" print((require "probe"))'
is "a module of the interpreter sees the standard allocator, and no hook" "$status/$out" 0/true
tap_done
