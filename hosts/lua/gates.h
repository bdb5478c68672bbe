/* SPDX-License-Identifier: MIT */
/*
 * Programs keep their own data in the allocator's argument, and where Lua is
 * linked in, their calls to read or set it pass no hook. So the preload leaves
 * that argument alone. Each state gets an allocator function of its own instead,
 * a gate, which knows the state.
 */
#ifndef HOSTS_LUA_GATES_H
#define HOSTS_LUA_GATES_H

#include <lua.h>
#include <stdbool.h>

struct state;

#ifdef HTALLY_LUA_PRELOAD
void gates_start(void);
/* Gives @state a gate, or updates the one it has. NULL if they are all taken. */
lua_Alloc gate_open(struct state *state);
/* Whoever still calls it gets the allocator underneath. */
void gate_close(struct state *state);
/* The same, for good: the allocator has gone out of our sight. */
void gate_abandon(struct state *state);

/* NULL unless @alloc is an open gate. */
struct state *gate_state(lua_Alloc alloc);
/* The slow way, for when the program has put an allocator in front of the gate. */
struct state *gate_state_of(lua_State *L);
/* If @alloc is a gate, replaces it with the allocator underneath. */
void gate_unwrap(lua_Alloc *alloc);
#else
#define gate_close(state) ((void)0)
#define gate_abandon(state) ((void)0)
#define gate_state(alloc) NULL
#define gate_state_of(L) NULL
#endif

#endif
