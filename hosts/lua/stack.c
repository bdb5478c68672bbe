// SPDX-License-Identifier: MIT
/*
 * The script's stack, read from inside the allocator.
 *
 * Any allocation may start an emergency collection, so Lua keeps its stacks
 * fit to be read there, with nothing of value above the top of a C frame. The
 * calls used here neither allocate nor raise errors. Waiting for a hook would
 * blame what runs next, and would need the hook that a script may be using.
 *
 * The allocator isn't told which thread runs. But a thread that has resumed
 * another waits in a C function that holds it: coroutine.resume() and close()
 * as their first argument, a function from wrap() as its upvalue.
 */
#include <stdio.h>
#include <string.h>

#include "hosts/lua/adapter.h"

/* Lua refuses to nest more C calls than this. */
#define THREADS_MAX 200
/* lua_getstack() starts from the top each time, so a walk is quadratic. */
#define LEVELS_MAX 128
#define LEVELS_STEP 10

/* The threads that have resumed one another, the running one last. */
struct chain {
	lua_State *threads[THREADS_MAX];
	int count;
};

static bool may_join(const struct chain *chain, lua_State *thread)
{
	lua_Debug frame;

	if (!thread || chain->count == THREADS_MAX ||
	    lua_status(thread) != LUA_OK || !lua_getstack(thread, 0, &frame))
		return false;
	for (int i = 0; i < chain->count; i++)
		if (chain->threads[i] == thread)
			return false;
	return true;
}

static lua_State *pop_thread(lua_State *L)
{
	lua_State *thread = lua_tothread(L, -1);

	lua_pop(L, 1);
	return thread;
}

static lua_State *resumed_by(const struct chain *chain, lua_State *L)
{
	lua_State *thread = NULL;
	lua_Debug frame;

	/* The line is cheaper to ask for, but stripped code has none either. */
	if (!lua_getstack(L, 0, &frame) || !lua_getinfo(L, "l", &frame) ||
	    frame.currentline >= 0 || !lua_getinfo(L, "S", &frame) ||
	    *frame.what != 'C')
		return NULL;
	/* We push two values, and can't grow the stack here. */
	if (lua_gettop(L) > LUA_MINSTACK - 2)
		return NULL;
	if (lua_getlocal(L, &frame, 1))
		thread = pop_thread(L);
	if (may_join(chain, thread))
		return thread;
	lua_getinfo(L, "f", &frame);
	thread = lua_getupvalue(L, -1, 1) ? pop_thread(L) : NULL;
	lua_pop(L, 1);
	return may_join(chain, thread) ? thread : NULL;
}

static void descend(struct chain *chain, lua_State *thread)
{
	for (; thread; thread = resumed_by(chain, thread))
		chain->threads[chain->count++] = thread;
}

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than THREADS_MAX. */
static void add_resumed(struct chain *chain, const struct resumption *resumed)
{
	if (!resumed)
		return;
	add_resumed(chain, resumed->outer);
	if (may_join(chain, resumed->thread))
		descend(chain, resumed->thread);
}

static void find_chain(const struct state *state, struct chain *chain)
{
	chain->count = 0;
	descend(chain, state->main);
	add_resumed(chain, state->resumed);
}

lua_State *htally_lua_running(const struct state *state)
{
	struct chain chain;

	find_chain(state, &chain);
	return chain.count ? chain.threads[chain.count - 1] : NULL;
}

bool htally_lua_is_deeper(const struct state *state, int levels)
{
	struct chain chain;
	lua_Debug frame;

	find_chain(state, &chain);
	/* In steps, since each lua_getstack() starts from the top. */
	for (int i = 0; i < chain.count; i++)
		for (int level = 0; levels > 0 && lua_getstack(chain.threads[i],
							       level, &frame);
		     level += LEVELS_STEP)
			levels -= LEVELS_STEP;
	return levels <= 0;
}

/* Lua names a function by how it was called, and can't after a tail call. */
static bool give_frame(struct htally_walk *walk, const lua_Debug *frame)
{
	const bool from_file = *frame->source == '@';
	const char *file = from_file ? frame->source + 1 : frame->short_src;
	const char *slash = from_file ? strrchr(file, '/') : NULL;
	const char *base = slash ? slash + 1 : file;
	const char *name = frame->name;
	char made[128];

	if (!frame->linedefined) {
		snprintf(made, sizeof(made), "chunk@%.100s", base);
		name = made;
	} else if (!name || !strcmp(name, "?")) {
		snprintf(made, sizeof(made), "function@%.100s:%d", base,
			 frame->linedefined);
		name = made;
	}
	return htally_walk_frame(walk, name, file,
				 frame->currentline > 0 ? frame->currentline :
							  0);
}

/* C functions are left out: string.rep() is never the one to blame. */
void htally_lua_walk(struct htally_walk *walk, void *arg)
{
	const struct state *state = arg;
	struct chain chain = { .count = 0 };
	int levels = 0, given = 0;
	lua_Debug frame;

	if (state->stack_is_moving) {
		htally_walk_frame(walk, "[resize]", NULL, 0);
		return;
	}
	find_chain(state, &chain);
	while (chain.count) {
		lua_State *L = chain.threads[--chain.count];

		for (int level = 0; lua_getstack(L, level, &frame); level++) {
			if (++levels > LEVELS_MAX) {
				htally_walk_cut(walk);
				return;
			}
			lua_getinfo(L, "Sln", &frame);
			if (*frame.what == 'C')
				continue;
			if (!give_frame(walk, &frame))
				return;
			given++;
		}
	}
	if (!given)
		htally_walk_frame(walk, "[C]", NULL, 0);
}
