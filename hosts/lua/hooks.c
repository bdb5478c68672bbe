// SPDX-License-Identifier: MIT
/*
 * The adapter's debug hooks. Each is set only on a thread that has none, and
 * any other simply replaces it.
 *
 * Lua doesn't store its program counter before a table constructor, so a
 * sample would get the line of some earlier instruction. Under a count hook it
 * stores it always, but runs at half speed. So the hook is set only for the
 * last allocations before a sample, and does nothing but remove itself.
 */
#include <lauxlib.h>

#include "hosts/lua/adapter.h"

#define TICK_INSTRUCTIONS 200
/* For a script that stops allocating just short of a sample. */
#define PATIENCE_TICKS 5000

static struct state *state_of(lua_State *L)
{
	struct state *state = htally_lua_state_of(L);

	return state ? state : gate_state_of(L);
}

static int set_up(lua_State *L)
{
	struct state *state = lua_touserdata(L, 1);
	const uint64_t before = state_bytes(state);

	if (!state->has_sentinel) {
		htally_lua_watch_cycles(L, state);
		if (state_bytes(state) == before)
			gate_abandon(state);
	}
	if (lua_toboolean(L, 2)) {
		htally_lua_hide_hooks(L);
		state->may_hook = true;
	}
	return 0;
}

static void try_set_up(lua_State *L, struct state *state, bool script)
{
	lua_pushcfunction(L, set_up);
	lua_pushlightuserdata(L, state);
	lua_pushboolean(L, script);
	if (lua_pcall(L, 2, 0, 0) != LUA_OK)
		lua_pop(L, 1);
}

static void tick(lua_State *L, lua_Debug *frame __attribute__((unused)))
{
	struct state *state = state_of(L);

	if (state && state->patience)
		state->patience--;
	else
		lua_sethook(L, NULL, 0, 0);
}

/* It fails at the limit of a stack, and then tries again at each instruction. */
static void revive(lua_State *L, lua_Debug *frame __attribute__((unused)))
{
	struct state *state = state_of(L);

	if (state && state->sentinel_lost)
		try_set_up(L, state, false);
	if (!state || !state->sentinel_lost)
		lua_sethook(L, tick, LUA_MASKCOUNT, TICK_INSTRUCTIONS);
}

void htally_lua_track_lines(struct state *state)
{
	lua_State *L = state->may_hook ? htally_lua_running(state) : NULL;

	state->patience = PATIENCE_TICKS;
	if (L && !lua_gethook(L))
		lua_sethook(L, tick, LUA_MASKCOUNT, TICK_INSTRUCTIONS);
}

bool htally_lua_interrupt(struct state *state)
{
	lua_State *L = state->may_hook ? htally_lua_running(state) : NULL;
	const lua_Hook hook = L ? lua_gethook(L) : NULL;

	if (!L || (hook && hook != tick && hook != revive))
		return false;
	lua_sethook(L, revive, LUA_MASKCOUNT, 1);
	return true;
}

/* By the first call the state is whole; by a script's, it has its libraries. */
static void on_call(lua_State *L, lua_Debug *frame)
{
	struct state *state = state_of(L);
	const bool script = lua_getinfo(L, "S", frame) && *frame->what != 'C';

	if (script || !state)
		lua_sethook(L, NULL, 0, 0);
	if (state)
		try_set_up(L, state, script);
}

void htally_lua_await_script(lua_State *L)
{
	if (!lua_gethook(L))
		lua_sethook(L, on_call, LUA_MASKCALL, 0);
}

bool htally_lua_has_our_hook(lua_State *L)
{
	const lua_Hook hook = lua_gethook(L);

	return hook == tick || hook == revive || hook == on_call;
}

/* A script that saves and restores its hook would fail on "external hook". */
static int gethook(lua_State *L)
{
	lua_State *thread = lua_isthread(L, 1) ? lua_tothread(L, 1) : L;

	if (htally_lua_has_our_hook(thread))
		lua_sethook(thread, NULL, 0, 0);
	return lua_tocfunction(L, lua_upvalueindex(1))(L);
}

static bool push_field(lua_State *L, const char *name, int type)
{
	lua_pushstring(L, name);
	return lua_rawget(L, -2) == type;
}

void htally_lua_hide_hooks(lua_State *L)
{
	const int top = lua_gettop(L);

	lua_pushvalue(L, LUA_REGISTRYINDEX);
	if (push_field(L, LUA_LOADED_TABLE, LUA_TTABLE) &&
	    push_field(L, "debug", LUA_TTABLE) &&
	    push_field(L, "gethook", LUA_TFUNCTION) && lua_tocfunction(L, -1) &&
	    !lua_getupvalue(L, -1, 1)) {
		/* Ours has an upvalue, so it is never wrapped again. */
		lua_pushcclosure(L, gethook, 1);
		lua_setfield(L, -2, "gethook");
	}
	lua_settop(L, top);
}
