/* SPDX-License-Identifier: MIT */
/*
 * A set of byte strings that only grows, for any number of wait-free writers.
 *
 * A writer takes room in the arena with one add, fills it, and offers it to an
 * empty slot of the index with one CAS. If it loses to an equal string it uses
 * that, and its own room is wasted. A string's id is its place in the arena,
 * which may lie in the region; the index is private. Readers of the arena
 * alone follow only the ids that they find elsewhere.
 */
#ifndef HTALLY_LIB_INTERN_H
#define HTALLY_LIB_INTERN_H

#include "lib/room.h"

/* Ids count in these. The first is left empty, so that 0 is no id. */
#define HTALLY_INTERN_ALIGN 8

struct htally_interned {
	uint32_t size;
	uint32_t tag; /* part of the key, for the user's own ends */
	char bytes[];
};

struct htally_intern {
	char *arena;
	uint64_t arena_size;
	uint64_t used;
	const struct htally_room *room; /* may be NULL */
	uint64_t *index;		/* hash << 32 | id */
	uint32_t index_mask;
};

/* A key is its tag and both parts, end to end. */
struct htally_intern_key {
	uint32_t tag;
	const void *parts[2];
	uint32_t sizes[2];
	/* Zeroed bytes to follow it, aligned, that are the user's to change. */
	uint32_t payload;
	bool known_only; /* look it up, but don't add it */
};

/* The index is sized for entries of about @typical bytes. */
int htally_intern_init(struct htally_intern *set, void *arena,
		       uint64_t arena_size, uint32_t typical);
void htally_intern_exit(struct htally_intern *set);
/* Forgets everything, given an arena that has been zeroed. */
void htally_intern_clear(struct htally_intern *set);

/* Returns the id, or 0 if there is no room. */
uint32_t htally_intern(struct htally_intern *set,
		       const struct htally_intern_key *key);

/* Takes zeroed room that is no string: @size bytes, aligned. As above, an id. */
uint32_t htally_intern_take(struct htally_intern *set, uint64_t size);

/* The bytes of the arena that may be touched so far. */
static inline uint64_t htally_intern_size(const struct htally_intern *set)
{
	return htally_room_clamp(set->room, set->arena, set->arena_size);
}

/* Where an id that the set gave lies. */
static inline void *htally_intern_place(const struct htally_intern *set,
					uint32_t id)
{
	return set->arena + (uint64_t)id * HTALLY_INTERN_ALIGN;
}

/* For a set whose user hashes the keys, so as to fetch their slots ahead. */
uint32_t htally_intern_hashed(struct htally_intern *set,
			      const struct htally_intern_key *key,
			      uint64_t hash);

static inline void htally_intern_prefetch(const struct htally_intern *set,
					  uint64_t hash)
{
	__builtin_prefetch(&set->index[hash & set->index_mask]);
}

static inline uint64_t htally_interned_size(uint32_t size)
{
	return htally_align(sizeof(struct htally_interned) + size,
			    HTALLY_INTERN_ALIGN);
}

/* For arenas that are not trusted: NULL unless all of it lies inside. */
const struct htally_interned *
htally_interned_at(const char *arena, uint64_t arena_size, uint32_t id);

#endif
