/* SPDX-License-Identifier: MIT */
/*
 * Stacks, as a trie of chunks so that deep ones share their outer frames.
 *
 * A stack is split from its root into chunks of HTALLY_CHUNK_FRAMES, and only
 * the innermost may be shorter. Each is interned with its frames innermost
 * first, and with the id of the next chunk outward, which is lower, as its tag.
 */
#ifndef HTALLY_STATS_PROFILE_STACKS_H
#define HTALLY_STATS_PROFILE_STACKS_H

#include "lib/intern.h"

#define HTALLY_CHUNK_FRAMES 32

/* Sets *id, to 0 for an empty stack. False if there is no room. Wait-free. */
bool htally_stack_add(struct htally_intern *stacks, const uint64_t *frames,
		      uint32_t depth, uint32_t *id);

/* Room outside the set, for one stack after another of up to so many frames. */
#define HTALLY_ROOM_FRAMES (2 * HTALLY_CHUNK_FRAMES)
#define HTALLY_STACK_ROOM                                                      \
	(2 * htally_interned_size(HTALLY_CHUNK_FRAMES * sizeof(uint64_t)))

/* Writes the innermost frames to the room at @offset, and gives their id. */
uint32_t htally_stack_put(char *arena, uint64_t offset, const uint64_t *frames,
			  uint32_t depth);

/* Copies as many of the innermost frames as a room has, and gives their count. */
uint32_t htally_stack_get(const char *arena, uint64_t size, uint32_t id,
			  uint64_t *frames);

/* For an arena that is not trusted: the depth, or -1 if it is damaged. */
int32_t htally_stack_depth(const char *arena, uint64_t size, uint32_t id);

#endif
