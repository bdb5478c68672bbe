/* SPDX-License-Identifier: MIT */
/* What the files of the Lua adapter share. */
#ifndef HOSTS_LUA_ADAPTER_H
#define HOSTS_LUA_ADAPTER_H

#include <heaptally/alloc.h>
#include <heaptally/heaptally.h>
#include <heaptally/lua.h>
#include <lua.h>
#include <pthread.h>

#include "hosts/lua/gates.h"

#ifdef HTALLY_LUA_PRELOAD
#include "hosts/lua/weak.h"
#endif

/* What a block is: one more than the number that Lua allocates it with. */
enum kind {
	KIND_UNKNOWN, /* older than the adapter */
	KIND_OTHER,
	KIND_STACK, /* which Lua allocates as KIND_OTHER */
	KIND_STRING = 1 + LUA_TSTRING,
	KIND_TABLE,
	KIND_FUNCTION,
	KIND_USERDATA,
	KIND_THREAD,
	KIND_UPVALUE,
	KIND_PROTOTYPE,
	KINDS
};

struct htally_lua {
	struct htally *tally;
	struct htally_space *space;
	struct htally_purpose *purposes[KINDS];
	uint32_t types[KINDS];
	uint32_t users; /* the handle, and each state */
	uint64_t bytes; /* of all states, as each last told */
	uint64_t page_bytes;
	/* For the preload. */
	bool uncounted;
	size_t main_bytes; /* the size of a state's first block */
	void (*poll)(size_t bytes);
};

/* A call of htally_lua_resume() that has not returned. */
struct resumption {
	lua_State *thread;
	const struct resumption *outer;
};

/* One state. Whoever may use the state may use this, so nothing is atomic. */
struct state {
	uint64_t until; /* bytes that the fast path may yet allocate */
	uint64_t bytes; /* see state_bytes() */
	lua_Alloc alloc;
	void *alloc_arg;
	struct htally *tally;
	const void *watched; /* the block whose free takes the slow path */
	uintptr_t home;	     /* the thread that may use @local */
	struct htally_local local;
	struct htally_purpose *purposes[KINDS];

	struct htally_lua *lua;
	lua_Alloc given; /* the program's, which @alloc may stand in for */
	struct gate *gate;
	lua_State *main;
	const void *main_block;
	const void *sentinel; /* for this and the next, see cycles.c */
	lua_State *spare;
	const struct resumption *resumed;
	uint64_t granted;  /* what @until started from */
	uint64_t high;	   /* the most @bytes seen in this cycle */
	uint64_t told;	   /* its part of lua->bytes */
	uint32_t patience; /* ticks until the line hook gives up */
	bool libc;	   /* @alloc is no more than realloc() and free() */
	bool stack_is_next;
	bool stack_is_moving;
	bool has_sentinel;
	bool sentinel_lost; /* its cycle is yet to be noted */
	bool bypassed;	    /* its allocations no longer come through us */
	bool may_hook;
	bool keep_at_close; /* leave the heap in the recording as it was */
	struct htally_thread thread;
};

/* Distinct among living threads. On x86-64, it takes no call. */
static inline uintptr_t this_thread(void)
{
#if defined(__x86_64__) && defined(__LP64__) && !defined(__CHECKER__)
	uintptr_t self;

	__asm__("movq %%fs:0, %0" : "=r"(self));
	return self;
#else
	return (uintptr_t)pthread_self();
#endif
}

/* Lua's own count. */
static inline uint64_t state_bytes(const struct state *state)
{
	return state->bytes + state->granted - state->until;
}

typedef int resume_fn(lua_State *L, lua_State *from, int nargs, int *nresults);

/* adapter.c */
struct state *htally_lua_state_new(struct htally_lua *lua, lua_Alloc alloc,
				   void *alloc_arg);
void htally_lua_state_free(struct state *state);
lua_State *htally_lua_main_thread(lua_State *L);
int htally_lua_resume_with(resume_fn *resume, lua_State *L, lua_State *from,
			   int nargs, int *nresults);

/* heap.c */
lua_Alloc htally_lua_allocator(const struct state *state);
/* NULL unless ours is the state's outermost allocator. */
struct state *htally_lua_state_of(lua_State *L);
/* Accounts for a new block; @osize is what Lua gave the allocator. */
void htally_lua_note(struct state *state, void *block, size_t osize,
		     size_t size);

/* stack.c */
lua_State *htally_lua_running(const struct state *state);
/* Whether the running thread and its resumers are about @levels calls deep. */
bool htally_lua_is_deeper(const struct state *state, int levels);
void htally_lua_walk(struct htally_walk *walk, void *state);

/* hooks.c */
void htally_lua_track_lines(struct state *state);
/* Has a lost sentinel replaced at the next instruction. False if it can't. */
bool htally_lua_interrupt(struct state *state);
void htally_lua_await_script(lua_State *L);
bool htally_lua_has_our_hook(lua_State *L);
/* This and the next may raise a Lua error. */
void htally_lua_hide_hooks(lua_State *L);

/* cycles.c */
void htally_lua_watch_cycles(lua_State *L, struct state *state);
/* For the allocator, when the watched block is freed and is not the main one. */
void htally_lua_note_swept(struct state *state);

#endif
