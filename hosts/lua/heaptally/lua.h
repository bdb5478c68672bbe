/* SPDX-License-Identifier: MIT */
/*
 * Counts the memory of Lua 5.4 states by type, notes their collections, and
 * gives allocation samples the script's stack.
 *
 * Sample and allocation callbacks run inside Lua's allocator, and must not use
 * the state. From C++, include <lua.hpp> first.
 */
#ifndef HEAPTALLY_LUA_H
#define HEAPTALLY_LUA_H

#include <heaptally/base.h>

HTALLY_BEGIN_DECLS

struct lua_State;
/* A space with a purpose for each type. Any number of states may share one. */
struct htally_lua;

/**
 * htally_lua_new() - register a space for Lua states
 * @tally: the instance; it must last until every attached state is closed
 * @name: the space's name, such as "lua"
 * @out: receives the handle
 *
 * Context: Takes a mutex, and allocates.
 * Return: 0, -ENOMEM, or an error of htally_space_add(). After an error @tally
 * may keep some of the names.
 */
HTALLY_API int htally_lua_new(struct htally *tally, const char *name,
			      struct htally_lua **out);

/**
 * htally_lua_free() - give up the handle
 * @lua: the handle, or NULL
 *
 * States that are attached go on being counted.
 *
 * Context: Any thread.
 */
HTALLY_API void htally_lua_free(struct htally_lua *lua);

/**
 * htally_lua_attach() - count and sample a state until lua_close()
 * @lua: the space to count it in
 * @L: any thread of the state
 *
 * The state's allocator stays in use underneath. What the state holds already
 * is counted as "other", so attach it early.
 *
 * Context: Wherever @L may be used, but not in a finalizer, and not while a
 * luaL_Buffer is open. It raises no Lua error.
 * Return: 0; -EINVAL; -EALREADY; -EBUSY in a finalizer; or -ENOMEM. After an
 * error the state is not attached.
 */
HTALLY_API int htally_lua_attach(struct htally_lua *lua, struct lua_State *L);

/**
 * htally_lua_resume() - lua_resume(), so that samples find the coroutine
 * @L: the coroutine; its state need not be attached
 * @from: as for lua_resume()
 * @nargs: as for lua_resume()
 * @nresults: as for lua_resume()
 *
 * It is for a scheduler in C. Coroutines that a script resumes are found anyway.
 *
 * Context: As lua_resume().
 * Return: As lua_resume().
 */
HTALLY_API int htally_lua_resume(struct lua_State *L, struct lua_State *from,
				 int nargs, int *nresults);

#ifdef HTALLY_DISABLE
#include <lua.h>

HTALLY_API int htally_lua_new(struct htally *tally, const char *name,
			      struct htally_lua **out)
{
	(void)tally, (void)name;
	HTALLY_GIVE(out, struct htally_lua);
	return 0;
}

HTALLY_API void htally_lua_free(struct htally_lua *lua)
{
	(void)lua;
}

HTALLY_API int htally_lua_attach(struct htally_lua *lua, struct lua_State *L)
{
	(void)lua, (void)L;
	return 0;
}

/* It still does Lua's part. */
HTALLY_API int htally_lua_resume(struct lua_State *L, struct lua_State *from,
				 int nargs, int *nresults)
{
	return lua_resume(L, from, nargs, nresults);
}
#endif

HTALLY_END_DECLS

#endif
