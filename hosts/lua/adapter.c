// SPDX-License-Identifier: MIT
/* The space and its purposes, and attaching states to it. */
#include "hosts/lua/adapter.h"

#include <errno.h>
#include <stdlib.h>

static const char *const names[KINDS] = {
	[KIND_STRING] = "string",	[KIND_TABLE] = "table",
	[KIND_FUNCTION] = "function",	[KIND_USERDATA] = "userdata",
	[KIND_THREAD] = "thread",	[KIND_UPVALUE] = "upvalue",
	[KIND_PROTOTYPE] = "prototype",
};

static int add_purposes(struct htally_lua *lua)
{
	int err = 0;

	for (int kind = KIND_STRING; !err && kind < KINDS; kind++) {
		err = htally_purpose_add(lua->space, names[kind],
					 &lua->purposes[kind]);
		lua->types[kind] = htally_type(lua->tally, names[kind]);
	}
	if (!err)
		err = htally_purpose_add(lua->space, "other", lua->purposes);
	for (int kind = 0; kind < KIND_STRING; kind++) {
		lua->purposes[kind] = lua->purposes[0];
		lua->types[kind] = htally_type(lua->tally, "other");
	}
	return err;
}

static int read_page_bytes(struct htally_lua *lua)
{
	const size_t size = htally_snapshot_size(lua->tally);
	const struct htally_snapshot *snap;
	void *buf = malloc(size);
	const int err =
		buf ? htally_snapshot_take(lua->tally, buf, size, &snap) :
		      -ENOMEM;

	/* It is a divisor, and htally_off() has only zeros. */
	if (!err)
		lua->page_bytes =
			htally_snapshot_stat(snap, HTALLY_STAT_GC_PAGE_BYTES) ?:
										1;
	free(buf);
	return err;
}

int htally_lua_new(struct htally *tally, const char *name,
		   struct htally_lua **out)
{
	struct htally_lua *lua;
	int err;

	if (!tally || !out)
		return -EINVAL;
	lua = calloc(1, sizeof(*lua));
	if (!lua)
		return -ENOMEM;
	lua->tally = tally;
	lua->users = 1;
	err = read_page_bytes(lua);
	if (!err)
		err = htally_space_add(tally, name, 1, &lua->space);
	if (!err)
		err = add_purposes(lua);
	if (!err)
		err = htally_space_sampled(tally, lua->space,
					   HTALLY_SAMPLED_LIVE |
						   HTALLY_SAMPLED_ALLOCATED);
	if (err)
		free(lua);
	else
		*out = lua;
	return err;
}

void htally_lua_free(struct htally_lua *lua)
{
	/*
	 * [lua-users] Pairs with itself. Without it the last user could free
	 * the handle while another was still reading it. arm64: LDADDAL.
	 */
	if (lua && !__atomic_sub_fetch(&lua->users, 1, __ATOMIC_ACQ_REL))
		free(lua);
}

struct state *htally_lua_state_new(struct htally_lua *lua, lua_Alloc alloc,
				   void *alloc_arg)
{
	struct state *state = calloc(1, sizeof(*state));

	if (!state)
		return NULL;
	state->alloc = state->given = alloc;
	state->alloc_arg = alloc_arg;
	state->tally = lua->tally;
	state->lua = lua;
	for (int kind = 0; kind < KINDS; kind++)
		state->purposes[kind] = lua->purposes[kind];
	state->home = this_thread();
	/* If the rows are all held, it counts per CPU. */
	if (!lua->uncounted)
		htally_local_init(&state->local, lua->tally);
	htally_thread_init_bare(&state->thread, lua->tally);
	htally_thread_set_walker(&state->thread, htally_lua_walk, state);
	__atomic_add_fetch(&lua->users, 1, __ATOMIC_RELAXED);
	return state;
}

void htally_lua_state_free(struct state *state)
{
	__atomic_sub_fetch(&state->lua->bytes, state->told, __ATOMIC_RELAXED);
	gate_close(state);
	htally_local_release(&state->local);
	htally_lua_free(state->lua);
	free(state);
}

/* The sentinel comes last: once it exists, the state must stay. */
static int set_up(lua_State *L)
{
	htally_lua_hide_hooks(L);
	htally_lua_watch_cycles(L, lua_touserdata(L, 1));
	return 0;
}

lua_State *htally_lua_main_thread(lua_State *L)
{
	lua_State *main;

	lua_rawgeti(L, LUA_REGISTRYINDEX, LUA_RIDX_MAINTHREAD);
	main = lua_tothread(L, -1);
	lua_pop(L, 1);
	return main;
}

static void wrap(lua_State *L, struct state *state)
{
	state->main = htally_lua_main_thread(L);
	state->main_block = lua_getextraspace(state->main);
	state->bytes = (uint64_t)lua_gc(L, LUA_GCCOUNT) * 1024 +
		       (uint64_t)lua_gc(L, LUA_GCCOUNTB);
	state->may_hook = true;
	htally_count_alloc(state->purposes[KIND_UNKNOWN], state->bytes);
	lua_setallocf(L, htally_lua_allocator(state), state);
	/* The debug library may be yet to come. */
	htally_lua_await_script(state->main);
}

int htally_lua_attach(struct htally_lua *lua, lua_State *L)
{
	struct state *state;
	lua_Alloc alloc;
	void *alloc_arg;

	if (!lua || !L)
		return -EINVAL;
	if (htally_lua_state_of(L))
		return -EALREADY;
	if (lua_gc(L, LUA_GCCOUNT) < 0)
		return -EBUSY;
	alloc = lua_getallocf(L, &alloc_arg);
	state = lua_checkstack(L, 2) ?
			htally_lua_state_new(lua, alloc, alloc_arg) :
			NULL;
	if (!state)
		return -ENOMEM;
	lua_pushcfunction(L, set_up);
	lua_pushlightuserdata(L, state);
	if (lua_pcall(L, 1, 0, 0) != LUA_OK) {
		lua_pop(L, 1);
		htally_lua_state_free(state);
		return -ENOMEM;
	}
	wrap(L, state);
	return 0;
}

int htally_lua_resume_with(resume_fn *resume, lua_State *L, lua_State *from,
			   int nargs, int *nresults)
{
	struct state *state = htally_lua_state_of(L);
	struct resumption resumption = { .thread = L };
	int status;

	if (!state)
		return resume(L, from, nargs, nresults);
	resumption.outer = state->resumed;
	state->resumed = &resumption;
	status = resume(L, from, nargs, nresults);
	state->resumed = resumption.outer;
	return status;
}

int htally_lua_resume(lua_State *L, lua_State *from, int nargs, int *nresults)
{
	return htally_lua_resume_with(lua_resume, L, from, nargs, nresults);
}
