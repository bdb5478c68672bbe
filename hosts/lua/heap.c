// SPDX-License-Identifier: MIT
/*
 * The allocator that wraps a state's own. Its fast path tags, counts, and
 * counts down. The slow path runs every few kilobytes, and for each allocation
 * from shortly before a sample point to the one that covers it.
 */
#include <stdlib.h>

#include "hosts/lua/adapter.h"
#include "hosts/lua/tags.h"

#define likely(x) __builtin_expect(!!(x), 1)
#define unlikely(x) __builtin_expect(!!(x), 0)
#define ALWAYS_INLINE inline __attribute__((always_inline))
#define NOINLINE __attribute__((noinline))

#define POLL_BYTES 8192
/* How long before a sample the lines are tracked: see hooks.c. */
#define NEAR_BYTES 1024

/* Each has its own copy of the fast paths. */
enum mode {
	SAMPLING,
	COUNTING,
	COUNTING_LIBC
};

/*
 * A state's allocator may be borrowed for states on other threads, through
 * lua_getallocf(). So only the thread that attached it writes its row.
 */
static ALWAYS_INLINE bool at_home(const struct state *state)
{
	return likely(state->home == this_thread());
}

static ALWAYS_INLINE void count_alloc(struct state *state, enum kind kind,
				      size_t size)
{
	if (at_home(state))
		htally_local_alloc(&state->local, state->purposes[kind], size);
	else
		htally_count_alloc(state->purposes[kind], size);
}

static ALWAYS_INLINE void count_free(struct state *state, enum kind kind,
				     size_t size)
{
	if (at_home(state))
		htally_local_free(&state->local, state->purposes[kind], size);
	else
		htally_count_free(state->purposes[kind], size);
}

static void count_resize(struct state *state, enum kind kind, size_t osize,
			 size_t size)
{
	if (at_home(state))
		htally_local_resize(&state->local, state->purposes[kind], osize,
				    size);
	else
		htally_count_resize(state->purposes[kind], osize, size);
}

/* Without a tag its free will count as "other", so its allocation must too. */
static ALWAYS_INLINE enum kind put_tag(void *block, size_t size, enum kind kind)
{
	uint8_t *tag;

	if (size <= TAG_GRAIN)
		return KIND_OTHER;
	tag = tag_at_hand(block);
	if (unlikely(!tag))
		tag = htally_lua_tag_make(block);
	if (unlikely(!tag))
		return KIND_OTHER;
	*tag = kind;
	return kind;
}

static ALWAYS_INLINE enum kind take_tag(void *block, size_t size)
{
	uint8_t *tag;
	enum kind kind;

	if (size <= TAG_GRAIN)
		return KIND_OTHER;
	tag = tag_at_hand(block);
	if (unlikely(!tag))
		tag = htally_lua_tag_find(block);
	if (unlikely(!tag))
		return KIND_UNKNOWN;
	kind = *tag;
	*tag = KIND_UNKNOWN;
	return kind;
}

static void plan(struct state *state)
{
	const uint64_t ahead = htally_alloc_ahead(&state->thread);
	const uint64_t far = ahead > NEAR_BYTES ? ahead - NEAR_BYTES : 0;
	uint64_t way = htally_alloc_leeway(&state->thread);

	if (far < way)
		way = far;
	if (!far && !state->stack_is_moving)
		htally_lua_track_lines(state);
	if (state->sentinel_lost && !state->stack_is_moving)
		htally_lua_interrupt(state);
	if (way)
		state->patience = 0;
	if (state->stack_is_next)
		way = 0;
	state->granted = state->until = way < POLL_BYTES ? way : POLL_BYTES;
}

/* @old_size is 0 for a new block. A resized one's old sample has been ended. */
static void offer(struct state *state, void *block, size_t old_size,
		  size_t size, enum kind kind)
{
	const struct htally_lua *lua = state->lua;
	const uint64_t passed = state->granted - state->until;

	state->bytes += passed + size;
	if (state->bytes > state->high)
		state->high = state->bytes;
	/* plan() has seen to it that these cover no point. */
	(void)htally_alloc_due(&state->thread, passed);
	if (old_size) {
		const struct htally_allocation resized = {
			.address = block,
			.size = size,
			.purpose = state->purposes[kind],
			.type = lua->types[kind],
		};

		htally_resize_note(&state->thread, NULL, old_size, &resized);
	} else {
		htally_alloc_note(&state->thread, block, size,
				  state->purposes[kind], lua->types[kind]);
	}
	plan(state);
	if (lua->poll)
		lua->poll(passed + size);
	else
		htally_poll(state->tally, NULL);
}

NOINLINE void htally_lua_note(struct state *state, void *block, size_t osize,
			      size_t size)
{
	enum kind kind = osize < KINDS - 1 ? osize + 1 : KIND_OTHER;

	if (state->stack_is_next && kind == KIND_OTHER)
		kind = KIND_STACK;
	state->stack_is_next = kind == KIND_THREAD;
	kind = put_tag(block, size, kind);
	if (!state->lua->uncounted)
		count_alloc(state, kind, size);
	offer(state, block, 0, size, kind);
}

/* Lua collects and tries again, so the program may never hear of it. */
static NOINLINE __attribute__((cold)) void *fail(struct state *state,
						 size_t size)
{
	const struct htally_allocation allocation = { .size = size };

	htally_alloc_failed(&state->thread, &allocation);
	return NULL;
}

static NOINLINE void *allocate_slowly(struct state *state, size_t osize,
				      size_t size)
{
	void *block = state->alloc(state->alloc_arg, NULL, osize, size);

	/* Another state has borrowed the allocator, and may be on any thread. */
	if (osize == LUA_TTHREAD && size == state->lua->main_bytes &&
	    state->main) {
		gate_abandon(state);
		return block;
	}
	if (!block)
		return fail(state, size);
	htally_lua_note(state, block, osize, size);
	return block;
}

static ALWAYS_INLINE void *allocate(struct state *state, size_t osize,
				    size_t size, enum mode mode)
{
	enum kind kind;
	void *block;

	if (unlikely(size > state->until) || unlikely(osize >= KINDS - 1) ||
	    unlikely(osize == LUA_TTHREAD))
		return allocate_slowly(state, osize, size);
	block = mode == COUNTING_LIBC ?
			malloc(size) :
			state->alloc(state->alloc_arg, NULL, osize, size);
	if (unlikely(!block))
		return fail(state, size);
	kind = put_tag(block, size, osize + 1);
	state->until -= size;
	if (mode != SAMPLING)
		count_alloc(state, kind, size);
	return block;
}

/* While one moves, later releases of 5.4 keep offsets in its pointers. */
static bool may_be_stack(enum kind kind)
{
	return kind == KIND_STACK || kind == KIND_UNKNOWN;
}

/* Lua resizes only arrays, never objects. */
static NOINLINE void *resize(struct state *state, void *old, size_t osize,
			     size_t size)
{
	/* Once it has moved, the old address may be another thread's. */
	enum kind kind = take_tag(old, osize);
	/* The state's own address is a name that no other sample has. */
	const bool sampled = htally_maybe_sampled(state->tally, old) &&
			     htally_move_note(state->tally, old, state);
	void *block = state->alloc(state->alloc_arg, old, osize, size);

	if (sampled)
		htally_move_note(state->tally, state, block ? NULL : old);
	if (!block) {
		put_tag(old, osize, kind);
		state->stack_is_moving = may_be_stack(kind);
		fail(state, size);
		state->stack_is_moving = false;
		return NULL;
	}
	kind = put_tag(block, size, kind);
	state->bytes -= osize;
	if (!state->lua->uncounted)
		count_resize(state, kind, osize, size);
	if (size <= state->until) {
		state->until -= size;
		return block;
	}
	state->stack_is_moving = may_be_stack(kind);
	offer(state, block, osize, size, kind);
	state->stack_is_moving = false;
	return block;
}

static NOINLINE void *release_slowly(struct state *state, void *block,
				     size_t size)
{
	const enum kind kind = take_tag(block, size);

	state->bytes -= size;
	if (!state->lua->uncounted)
		count_free(state, kind, size);
	htally_free_note(state->tally, block);
	state->alloc(state->alloc_arg, block, size, 0);
	/* The last thing that lua_close() does. */
	if (block == state->main_block)
		htally_lua_state_free(state);
	else if (block == state->watched)
		htally_lua_note_swept(state);
	return NULL;
}

static ALWAYS_INLINE void *release(struct state *state, void *block,
				   size_t size, enum mode mode)
{
	enum kind kind = KIND_OTHER;

	if (unlikely(block == state->watched) ||
	    unlikely(htally_maybe_sampled(state->tally, block)))
		return release_slowly(state, block, size);
	if (likely(size > TAG_GRAIN)) {
		uint8_t *tag = tag_at_hand(block);

		if (unlikely(!tag))
			return release_slowly(state, block, size);
		kind = *tag;
		*tag = KIND_UNKNOWN;
	}
	state->bytes -= size;
	if (mode != SAMPLING)
		count_free(state, kind, size);
	if (mode != COUNTING_LIBC)
		return state->alloc(state->alloc_arg, block, size, 0);
	free(block);
	return NULL;
}

/* In parts, so that each saves only the registers that it needs. */
#define ALLOCATOR(name, mode)                                                  \
	static NOINLINE void *name##_new(void *state, size_t size,             \
					 size_t osize)                         \
	{                                                                      \
		return allocate(state, osize, size, mode);                     \
	}                                                                      \
                                                                               \
	static NOINLINE void *name##_free(void *state, void *block,            \
					  size_t size)                         \
	{                                                                      \
		return release(state, block, size, mode);                      \
	}                                                                      \
                                                                               \
	static void *name(void *state, void *block, size_t osize, size_t size) \
	{                                                                      \
		if (!block)                                                    \
			return size ? name##_new(state, size, osize) : NULL;   \
		return size ? resize(state, block, osize, size) :              \
			      name##_free(state, block, osize);                \
	}

ALLOCATOR(sampling, SAMPLING)
ALLOCATOR(counting, COUNTING)
ALLOCATOR(counting_libc, COUNTING_LIBC)

lua_Alloc htally_lua_allocator(const struct state *state)
{
	if (state->lua->uncounted)
		return sampling;
	return state->libc ? counting_libc : counting;
}

struct state *htally_lua_state_of(lua_State *L)
{
	void *state;
	const lua_Alloc alloc = lua_getallocf(L, &state);

	if (alloc == counting || alloc == counting_libc || alloc == sampling)
		return state;
	return gate_state(alloc);
}
