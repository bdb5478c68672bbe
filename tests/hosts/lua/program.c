// SPDX-License-Identifier: MIT
/*
 * A program that embeds Lua and knows nothing of heaptally. It closes one state
 * and keeps two, one with an allocator of its own, and prints their bytes.
 */
#include <lauxlib.h>
#include <lualib.h>
#include <stdio.h>
#include <stdlib.h>

static void *own(void *calls, void *block, size_t osize __attribute__((unused)),
		 size_t size)
{
	if (size)
		block = realloc(block, size);
	else
		free(block);
	++*(long *)calls;
	return size ? block : NULL;
}

static long use(lua_State *L)
{
	lua_State *task;
	int results;

	luaL_openlibs(L);
	task = lua_newthread(L);
	luaL_loadstring(task, "local function job() big = ('x'):rep(1 << 23) "
			      "end job()");
	if (lua_resume(task, NULL, 0, &results) != LUA_OK)
		abort();
	return lua_gc(L, LUA_GCCOUNT) * 1024L + lua_gc(L, LUA_GCCOUNTB);
}

int main(void)
{
	static long calls;
	lua_State *closed = luaL_newstate();

	use(closed);
	lua_close(closed);
	printf("%ld\n", use(luaL_newstate()) + use(lua_newstate(own, &calls)));
	return !calls;
}
