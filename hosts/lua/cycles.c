// SPDX-License-Identifier: MIT
/*
 * Collections. Lua has no callback for them, so we keep one unreachable object,
 * the sentinel, whose finalizer notes the end of a cycle and makes the next. It
 * is always young, so minor collections find it too.
 *
 * At the limit of a stack Lua can't call a finalizer, and gives a warning. So the
 * sentinel has a herald, with no finalizer, which the allocator sees freed just
 * before. If the stack is deep then, the finalizer is taken away, and a hook does
 * its work. So it does if the allocator sees the sentinel itself freed.
 *
 * lua_close() runs finalizers as well. It clears no weak table first, so a weak
 * reference to the sentinel tells the two apart. The table with that reference,
 * the keeper, has a finalizer too, since there may be no sentinel by then.
 */
#include "hosts/lua/adapter.h"

/* A little short of the 200 nested C calls that Lua allows. */
#define DEEP_LEVELS 180

/* Its address is the keeper's key in the registry. */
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

/* Makes the table at @index the sentinel, with the metatable at @meta. */
static void appoint(lua_State *L, struct state *state, int index, int meta)
{
	lua_rawgetp(L, LUA_REGISTRYINDEX, &key);
	lua_pushvalue(L, index);
	lua_rawseti(L, -2, 1);
	lua_pushvalue(L, meta);
	lua_setmetatable(L, index);
	lua_pop(L, 1);
	state->watched = state->sentinel = lua_topointer(L, index);
}

/* A table's pointer is that of its block. Nothing fails after the allocations. */
static void make_sentinel(lua_State *L, struct state *state, int meta)
{
	lua_createtable(L, 0, 0);
	lua_createtable(L, 0, 0);
	appoint(L, state, lua_gettop(L) - 1, meta);
	state->watched = lua_topointer(L, -1);
	lua_pop(L, 2);
}

static int renew(lua_State *L)
{
	struct state *state = lua_touserdata(L, 2);
	const uint64_t before = state_bytes(state);

	make_sentinel(L, state, 1);
	if (state_bytes(state) == before)
		gate_abandon(state);
	return 0;
}

static void note_close(lua_State *L, struct state *state)
{
	/* What is freed from here on says nothing of cycles. */
	state->watched = state->main_block;
	if (state->keep_at_close && htally_lua_state_of(L) == state) {
		lua_setallocf(L, state->given, state->alloc_arg);
		htally_local_release(&state->local);
	}
}

static int finalize_keeper(lua_State *L)
{
	struct state *state = lua_touserdata(L, lua_upvalueindex(1));

	lua_rawgetp(L, LUA_REGISTRYINDEX, &key);
	if (state && lua_topointer(L, -1) == lua_topointer(L, 1))
		note_close(L, state);
	return 0;
}

static int finalize(lua_State *L)
{
	struct state *state = lua_touserdata(L, lua_upvalueindex(1));

	if (!state || state->bypassed)
		return 0;
	state->watched = state->main_block;
	/* A script may have emptied the registry. */
	if (lua_rawgetp(L, LUA_REGISTRYINDEX, &key) != LUA_TTABLE ||
	    !lua_getmetatable(L, 1))
		return 0;
	if (lua_rawgeti(L, 2, 1) != LUA_TNIL) {
		note_close(L, state);
		return 0;
	}
	note_cycle(state);
	lua_pushcfunction(L, renew);
	lua_pushvalue(L, 3);
	lua_pushlightuserdata(L, state);
	/* Out of memory: the old one serves again. */
	if (lua_pcall(L, 2, 0, 0) != LUA_OK)
		appoint(L, state, 1, 3);
	return 0;
}

/* Pushes the keeper, and the metatable that it is yet to get, or its own. */
static void push_keeper(lua_State *L, struct state *state)
{
	if (lua_rawgetp(L, LUA_REGISTRYINDEX, &key) == LUA_TTABLE &&
	    lua_getmetatable(L, -1))
		return;
	lua_pop(L, 1);
	lua_createtable(L, 1, 0);
	lua_pushvalue(L, -1);
	lua_rawsetp(L, LUA_REGISTRYINDEX, &key);
	lua_createtable(L, 0, 2);
	lua_pushliteral(L, "v");
	lua_setfield(L, -2, "__mode");
	lua_pushlightuserdata(L, state);
	lua_pushcclosure(L, finalize_keeper, 1);
	lua_setfield(L, -2, "__gc");
}

/*
 * Pushes the sentinels' metatable. The allocator can't use the script's stacks,
 * so the finalizer holds a thread with that table and its key on it.
 */
static void push_metatable(lua_State *L, struct state *state)
{
	lua_createtable(L, 0, 1);
	lua_pushlightuserdata(L, state);
	state->spare = lua_newthread(L);
	lua_pushvalue(L, -3);
	lua_pushliteral(L, "__gc");
	lua_xmove(L, state->spare, 2);
	lua_pushcclosure(L, finalize, 2);
	lua_setfield(L, -2, "__gc");
}

void htally_lua_watch_cycles(lua_State *L, struct state *state)
{
	const int top = lua_gettop(L);

	push_keeper(L, state);
	push_metatable(L, state);
	make_sentinel(L, state, top + 3);
	lua_pop(L, 1);
	lua_setmetatable(L, -2);
	lua_pop(L, 1);
	if (state->sentinel_lost)
		note_cycle(state);
	state->sentinel_lost = false;
	state->has_sentinel = true;
}

/* The key is there already, so this allocates nothing. */
static void remove_finalizer(lua_State *spare)
{
	lua_pushvalue(spare, 2);
	lua_pushnil(spare);
	lua_rawset(spare, 1);
}

void htally_lua_note_swept(struct state *state)
{
	if (state->watched != state->sentinel) {
		state->watched = state->sentinel;
		if (!htally_lua_is_deeper(state, DEEP_LEVELS) ||
		    !htally_lua_interrupt(state))
			return;
		remove_finalizer(state->spare);
	} else {
		htally_lua_interrupt(state);
	}
	state->watched = state->main_block;
	state->has_sentinel = false;
	state->sentinel_lost = true;
}
