// SPDX-License-Identifier: MIT
#include "hosts/lua/adapter.h"
#include "hosts/preload/runtime.h"

#define GATES 1024
#define PLACES 2048

/* Relaxed: an abandoned gate changes under other threads, which take either way. */
#define load(word) __atomic_load_n(word, __ATOMIC_RELAXED)
#define store(word, value) __atomic_store_n(word, value, __ATOMIC_RELAXED)

struct gate {
	lua_Alloc entry;
	void *arg;
	struct state *state; /* NULL unless it is open */
	lua_State *main;
	lua_Alloc given;
	bool taken;
};

static struct gate gates[GATES];

/* Applies @X to each number below GATES, in octal. */
/* clang-format off */
#define EACH_8(X, n) \
	X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7)
#define EACH_64(X, n) \
	EACH_8(X, n##0) EACH_8(X, n##1) EACH_8(X, n##2) EACH_8(X, n##3) \
	EACH_8(X, n##4) EACH_8(X, n##5) EACH_8(X, n##6) EACH_8(X, n##7)
#define EACH_512(X, n) \
	EACH_64(X, n##0) EACH_64(X, n##1) EACH_64(X, n##2) EACH_64(X, n##3) \
	EACH_64(X, n##4) EACH_64(X, n##5) EACH_64(X, n##6) EACH_64(X, n##7)
#define EACH(X) EACH_512(X, 00) EACH_512(X, 01)
/* clang-format on */

#define DEFINE(n)                                                              \
	static void *gate_##n(void *arg __attribute__((unused)), void *block,  \
			      size_t osize, size_t size)                       \
	{                                                                      \
		return gates[n].entry(gates[n].arg, block, osize, size);       \
	}
#define NAME(n) gate_##n,

EACH(DEFINE)
static const lua_Alloc functions[GATES] = { EACH(NAME) };

/* A hash table from a function to one more than its number. */
static uint16_t numbers[PLACES];

static uint16_t *place_of(lua_Alloc alloc)
{
	size_t at = (uint32_t)((uintptr_t)alloc * UINT32_C(2654435761)) /
		    (UINT32_MAX / PLACES + 1);

	while (numbers[at] && functions[numbers[at] - 1] != alloc)
		at = (at + 1) % PLACES;
	return &numbers[at];
}

static struct gate *gate_of(lua_Alloc alloc)
{
	const uint16_t number = *place_of(alloc);

	return number ? &gates[number - 1] : NULL;
}

void gates_start(void)
{
	for (uint16_t i = 0; i < GATES; i++)
		*place_of(functions[i]) = i + 1;
}

/* In turn, so that a pointer that outlives its state seldom meets another's. */
static struct gate *take(void)
{
	static uint32_t turn;

	for (size_t i = 0; i < GATES; i++) {
		struct gate *gate =
			&gates[__atomic_fetch_add(&turn, 1, __ATOMIC_RELAXED) %
			       GATES];

		/*
		 * [gate] Pairs with gate_close(), whose stores could otherwise
		 * land on ours. arm64: SWPA.
		 */
		if (!__atomic_test_and_set(&gate->taken, __ATOMIC_ACQUIRE))
			return gate;
	}
	return NULL;
}

lua_Alloc gate_open(struct state *state)
{
	struct gate *gate = state->gate ? state->gate : take();

	if (!gate)
		return NULL;
	state->gate = gate;
	gate->entry = htally_lua_allocator(state);
	gate->arg = state;
	gate->given = state->given;
	store(&gate->state, state);
	store(&gate->main, state->main);
	return functions[gate - gates];
}

static void shut(struct gate *gate, const struct state *state)
{
	store(&gate->entry, state->given);
	store(&gate->state, NULL);
	store(&gate->main, NULL);
	/* The standard one takes no argument, and may be in use meanwhile. */
	if (!state->libc)
		gate->arg = state->alloc_arg;
}

void gate_close(struct state *state)
{
	struct gate *gate = state->gate;

	if (!gate || !load(&gate->state))
		return;
	shut(gate, state);
	/* [gate] Pairs with take(), which may reuse it at once. arm64: STLR. */
	__atomic_clear(&gate->taken, __ATOMIC_RELEASE);
}

void gate_abandon(struct state *state)
{
	if (__atomic_test_and_set(&state->bypassed, __ATOMIC_RELAXED))
		return;
	if (state->gate)
		shut(state->gate, state);
	runtime_bypassed();
}

struct state *gate_state(lua_Alloc alloc)
{
	const struct gate *gate = gate_of(alloc);

	return gate ? load(&gate->state) : NULL;
}

struct state *gate_state_of(lua_State *L)
{
	const lua_State *main = htally_lua_main_thread(L);

	for (size_t i = 0; main && i < GATES; i++)
		if (load(&gates[i].main) == main)
			return load(&gates[i].state);
	return NULL;
}

void gate_unwrap(lua_Alloc *alloc)
{
	const struct gate *gate = gate_of(*alloc);

	if (gate)
		*alloc = gate->given;
}
