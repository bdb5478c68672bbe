// SPDX-License-Identifier: MIT
/*
 * Collections. Lua has no callback for them, so we keep one unreachable object,
 * the sentinel, whose finalizer notes the end of a cycle and makes the next. It
 * is always young, so minor collections find it too.
 *
 * lua_close() runs finalizers as well. It clears no weak table first, so a weak
 * reference to the sentinel tells the two apart.
 */
#include "hosts/lua/adapter.h"

/* Its address is the key, in the registry, of the table with that reference. */
static const char key;

/* Lua has no limit to its heap, and won't tell a finalizer the kind of a cycle. */
static void note_cycle(struct state *state)
{
	struct htally_lua *lua = state->lua;
	const uint64_t page = lua->page_bytes, bytes = state_bytes(state);
	const uint64_t all = __atomic_add_fetch(
		&lua->bytes, bytes - state->told, __ATOMIC_RELAXED);

	if (state->high > bytes)
		htally_gc_reserved(state->tally,
				   (all + state->high - bytes + page - 1) /
					   page,
				   HTALLY_OFF);
	htally_gc_end(state->tally, NULL, (all + page - 1) / page, HTALLY_OFF);
	state->told = state->high = bytes;
}

/* Makes the value on top the sentinel, with the metatable at @meta. */
static void appoint(lua_State *L, int meta)
{
	lua_rawgetp(L, LUA_REGISTRYINDEX, &key);
	lua_pushvalue(L, -2);
	lua_rawseti(L, -2, 1);
	lua_pushvalue(L, meta);
	lua_setmetatable(L, -3);
	lua_pop(L, 2);
}

static int renew(lua_State *L)
{
	lua_newuserdatauv(L, 0, 0);
	appoint(L, 1);
	return 0;
}

static void note_close(lua_State *L, struct state *state)
{
	if (!state->keep_at_close || htally_lua_state_of(L) != state)
		return;
	lua_setallocf(L, state->alloc, state->alloc_arg);
	htally_lua_state_free(state);
}

static int finalize(lua_State *L)
{
	struct state *state = lua_touserdata(L, lua_upvalueindex(1));

	/* A script may have emptied the registry. */
	if (!state || lua_rawgetp(L, LUA_REGISTRYINDEX, &key) != LUA_TTABLE ||
	    !lua_getmetatable(L, 1))
		return 0;
	if (lua_rawgeti(L, 2, 1) != LUA_TNIL) {
		note_close(L, state);
		return 0;
	}
	note_cycle(state);
	lua_pushcfunction(L, renew);
	lua_pushvalue(L, 3);
	if (lua_pcall(L, 1, 0, 0) != LUA_OK) {
		/* Out of memory: the old one serves again. */
		lua_pushvalue(L, 1);
		appoint(L, 3);
	}
	return 0;
}

void htally_lua_watch_cycles(lua_State *L, struct state *state)
{
	lua_createtable(L, 1, 0);
	lua_createtable(L, 0, 1);
	lua_pushliteral(L, "v");
	lua_setfield(L, -2, "__mode");
	lua_setmetatable(L, -2);
	lua_rawsetp(L, LUA_REGISTRYINDEX, &key);

	lua_createtable(L, 0, 1);
	lua_pushlightuserdata(L, state);
	lua_pushcclosure(L, finalize, 1);
	lua_setfield(L, -2, "__gc");
	lua_newuserdatauv(L, 0, 0);
	appoint(L, lua_gettop(L) - 1);
	lua_pop(L, 1);
	state->has_sentinel = true;
}
