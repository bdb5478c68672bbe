// SPDX-License-Identifier: MIT
/*
 * What programs do with a state's allocator. Each way prints what it sees, and
 * then Lua's own count of the states that it keeps.
 */
#include <lauxlib.h>
#include <lualib.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MANY 1100

static struct owner {
	long id, calls;
} owner = { .id = 7 };

static lua_Alloc inner;
static long kept;

static void *own(void *arg, void *block, size_t osize, size_t size)
{
	(void)osize;
	((struct owner *)arg)->calls++;
	if (size)
		return realloc(block, size);
	free(block);
	return NULL;
}

/* It knows that the standard allocator takes no argument. */
static void *limited(void *arg, void *block, size_t osize, size_t size)
{
	((struct owner *)arg)->calls++;
	return size > 1 << 22 ? NULL : inner(NULL, block, osize, size);
}

/* One write for the line: print() makes two, and threads would mix them. */
static void *work(void *L)
{
	luaL_openlibs(L);
	(void)luaL_dostring(L, "t = {} for i = 1, 2e4 do t[i] = {} end "
			       "local ok = pcall(string.rep, 'x', 1 << 23) "
			       "io.write(tostring(ok) .. '\\n') "
			       "collectgarbage()");
	return L;
}

static long owner_of(lua_State *L)
{
	void *arg;

	lua_getallocf(L, &arg);
	return arg ? ((struct owner *)arg)->id : 0;
}

static void keep(lua_State *L)
{
	kept += lua_gc(L, LUA_GCCOUNT) * 1024L + lua_gc(L, LUA_GCCOUNTB);
}

static lua_State *borrow(lua_State *first)
{
	lua_State *second = lua_newstate(inner, NULL);
	pthread_t thread;

	pthread_create(&thread, NULL, work, second);
	work(first);
	lua_close(first);
	pthread_join(thread, NULL);
	return second;
}

static lua_State *prepare(const char *way)
{
	lua_State *L;

	if (!strcmp(way, "context"))
		return lua_newstate(own, &owner);
	L = luaL_newstate();
	inner = lua_getallocf(L, NULL);
	if (!strcmp(way, "argument"))
		lua_setallocf(L, inner, &owner);
	else if (!strcmp(way, "wrap"))
		lua_setallocf(L, limited, &owner);
	else if (!strcmp(way, "replace"))
		lua_setallocf(L, own, &owner);
	else if (!strcmp(way, "borrow"))
		return borrow(L);
	for (int i = 0; !strcmp(way, "many") && i < MANY; i++) {
		keep(L);
		L = luaL_newstate();
	}
	return L;
}

int main(int argc, char **argv)
{
	lua_State *L = work(prepare(argv[argc - 1]));

	keep(L);
	printf("%ld %d %d\n", owner_of(L), lua_getallocf(L, NULL) == own,
	       owner.calls > 0);
	printf("%ld\n", kept);
	return 0;
}
