// SPDX-License-Identifier: MIT
/*
 * The adapter as a preload: it attaches to each state as that is made.
 *
 * The stock interpreter has Lua linked in, so its own calls pass no hook.
 * LUA_INIT would get us in, but is the user's, comes after the libraries, and
 * is ignored under -E. What we can see is realloc(), which Lua's standard
 * allocator ends in. A call that returns into lua_newstate() makes a state.
 * The thread's next is for its stack, and by then the allocator can be changed.
 */
#include <errno.h>
#include <lauxlib.h>
#include <stdlib.h>
#include <string.h>

#include "hosts/lua/adapter.h"
#include "hosts/preload/runtime.h"

/* Every version of Lua has it. */
#define PROOF "lua_gettop"

static struct htally_lua *lua;
static lua_Alloc standard_allocator;
static void *next_realloc;
static uintptr_t newstate_start, newstate_size;
static bool hooked; /* the program's own calls pass the hooks too */
/* What differs between releases and builds is learned from a state of our own. */
static size_t extra_bytes, first_stack_bytes;

static _Thread_local void *newborn;

/* It closes its state only to exit, which would leave no heap to look at. */
static bool is_interpreters_state(void)
{
	static bool seen;
	const char *name = program_invocation_short_name;

	return !__atomic_exchange_n(&seen, true, __ATOMIC_RELAXED) &&
	       !strncmp(name, "lua", 3) &&
	       !name[3 + strspn(name + 3, "0123456789.-")];
}

/* With no gate left, it takes the hooks to hide our argument from the program. */
static lua_Alloc entry_of(struct state *state, void **arg)
{
	const lua_Alloc gate = gate_open(state);

	*arg = gate ? state->alloc_arg : state;
	return gate ? gate : htally_lua_allocator(state);
}

static void install(struct state *state, lua_State *L)
{
	void *arg;
	const lua_Alloc entry = entry_of(state, &arg);

	lua_setallocf(L, entry, arg);
}

static void adopt(struct state *state, lua_State *L)
{
	state->main = L;
	state->watched = state->main_block = (char *)L - extra_bytes;
	state->keep_at_close = is_interpreters_state();
	install(state, L);
	htally_lua_await_script(L);
}

/* Lua's standard allocator, less the way through our realloc(). */
static void *libc_allocator(void *arg __attribute__((unused)), void *block,
			    size_t osize __attribute__((unused)), size_t size)
{
	__typeof__(realloc) *real =
		__atomic_load_n(&next_realloc, __ATOMIC_RELAXED);

	if (size)
		return real(block, size);
	free(block);
	return NULL;
}

static void attach_newborn(void *block, void *stack)
{
	lua_State *L = (lua_State *)((char *)block + extra_bytes);
	struct state *state = NULL;
	void *alloc_arg;
	lua_Alloc alloc = lua_getallocf(L, &alloc_arg);

	gate_unwrap(&alloc);
	/* Another would need its argument, which may change behind the gate. */
	if (alloc == standard_allocator)
		state = htally_lua_state_new(lua, alloc, alloc_arg);
	if (state && !gate_open(state) && !hooked) {
		htally_lua_state_free(state);
		state = NULL;
	}
	if (!state) {
		runtime_missed();
		return;
	}
	state->alloc = libc_allocator;
	state->libc = true;
	htally_lua_note(state, block, LUA_TTHREAD, lua->main_bytes);
	htally_lua_note(state, stack, 0, first_stack_bytes);
	adopt(state, L);
}

static __attribute__((noinline)) void *realloc_slowly(void *old, size_t size,
						      bool makes_state)
{
	__typeof__(realloc) *real =
		__atomic_load_n(&next_realloc, __ATOMIC_RELAXED);
	void *block, *born = newborn;

	if (!real) {
		real = module_next("realloc");
		__atomic_store_n(&next_realloc, real, __ATOMIC_RELAXED);
	}
	block = real(old, size);
	newborn = NULL;
	if (old || !block)
		return block;
	if (makes_state && size == lua->main_bytes)
		newborn = block;
	else if (born && size == first_stack_bytes)
		attach_newborn(born, block);
	return block;
}

PRELOAD_EXPORT void *realloc(void *old, size_t size)
{
	__typeof__(realloc) *real =
		__atomic_load_n(&next_realloc, __ATOMIC_RELAXED);
	const uintptr_t caller = (uintptr_t)__builtin_return_address(0);

	if (caller - newstate_start < newstate_size)
		return realloc_slowly(old, size, true);
	if (newborn || !real)
		return realloc_slowly(old, size, false);
	return real(old, size);
}

static lua_State *hook_newstate(lua_Alloc alloc, void *alloc_arg)
{
	struct state *state;
	lua_State *L;

	gate_unwrap(&alloc);
	state = htally_lua_state_new(lua, alloc, alloc_arg);
	if (!state)
		return lua_newstate(alloc, alloc_arg);
	L = lua_newstate(htally_lua_allocator(state), state);
	if (L)
		adopt(state, L);
	else
		htally_lua_state_free(state);
	return L;
}

static int hook_resume(lua_State *L, lua_State *from, int nargs, int *nresults)
{
	return htally_lua_resume(L, from, nargs, nresults);
}

static lua_Alloc hook_getallocf(lua_State *L, void **arg)
{
	const struct state *state = htally_lua_state_of(L);
	lua_Alloc alloc = lua_getallocf(L, arg);

	if (state && !state->gate) {
		if (arg)
			*arg = state->alloc_arg;
		return state->given;
	}
	gate_unwrap(&alloc);
	return alloc;
}

/* The new one goes underneath ours, whether or not it calls the old. */
static void hook_setallocf(lua_State *L, lua_Alloc alloc, void *arg)
{
	struct state *state = htally_lua_state_of(L);

	gate_unwrap(&alloc);
	if (!state) {
		lua_setallocf(L, alloc, arg);
		return;
	}
	state->alloc_arg = arg;
	if (alloc != state->given) {
		state->alloc = state->given = alloc;
		state->libc = false;
	}
	install(state, L);
}

/* A program may set its debug hook only if there is none. */
static lua_Hook hook_gethook(lua_State *L)
{
	return htally_lua_has_our_hook(L) ? NULL : lua_gethook(L);
}

static int hook_gethookmask(lua_State *L)
{
	return htally_lua_has_our_hook(L) ? 0 : lua_gethookmask(L);
}

static int hook_gethookcount(lua_State *L)
{
	return htally_lua_has_our_hook(L) ? 0 : lua_gethookcount(L);
}

static const struct hook hooks[] = {
	{ "lua_newstate", hook_newstate },
	{ "lua_resume", hook_resume },
	{ "lua_getallocf", hook_getallocf },
	{ "lua_setallocf", hook_setallocf },
	{ "lua_gethook", hook_gethook },
	{ "lua_gethookmask", hook_gethookmask },
	{ "lua_gethookcount", hook_gethookcount },
};

static bool applies(void)
{
	struct module copy;

	/* No other version of Lua has both of the first two. */
	return runtime_find(&copy, PROOF) &&
	       module_symbol(&copy, "lua_newuserdatauv") &&
	       module_symbol(&copy, "lua_setcstacklimit") &&
	       module_symbol(&copy, "lua_newstate");
}

static void *probe(void *first, void *block, size_t osize, size_t size)
{
	(void)osize;
	if (!size) {
		free(block);
		return NULL;
	}
	block = realloc(block, size);
	if (!lua->main_bytes) {
		lua->main_bytes = size;
		*(void **)first = block;
	} else if (!first_stack_bytes) {
		first_stack_bytes = size;
	}
	return block;
}

static int study(void)
{
	char *first = NULL;
	lua_State *L = lua_newstate(probe, &first);

	if (!L)
		return -ENOMEM;
	extra_bytes = (size_t)((char *)L - first);
	lua_close(L);
	/* The standard allocator has no public name. */
	L = luaL_newstate ? luaL_newstate() : NULL;
	if (L) {
		standard_allocator = lua_getallocf(L, NULL);
		lua_close(L);
	}
	return 0;
}

static int start(struct htally *tally, const struct htally_opts *opts)
{
	struct module copy;
	int err;

	runtime_find(&copy, PROOF);
	if (!runtime_import(&copy, "lua"))
		return -EPERM;
	err = htally_lua_new(tally, "lua", &lua);
	if (!err)
		err = study();
	if (err)
		return err;
	lua->uncounted = opts->exact == HTALLY_SWITCH_OFF;
	lua->poll = preload_poll;
	preload_map_process(lua->space);
	gates_start();
	newstate_start = (uintptr_t)module_function(&copy, "lua_newstate");
	newstate_size = module_symbol(&copy, "lua_newstate")->st_size;
	runtime_watch(tally, PROOF, NULL);
	hooked = runtime_hook(&copy, hooks, sizeof(hooks) / sizeof(*hooks)) &&
		 *copy.name;
	return 0;
}

const struct preload_host preload_host = {
	.defaults = "unwind=off",
	.applies = applies,
	.start = start,
};
