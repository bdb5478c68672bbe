/* SPDX-License-Identifier: MIT */
/*
 * A hash table from byte strings to values. Entries are numbered from 0 in the
 * order added, and never move. Start from a zeroed struct.
 */
#ifndef HTALLY_TOOLS_UTIL_MAP_H
#define HTALLY_TOOLS_UTIL_MAP_H

#include <string.h>

#include "lib/hash.h"

/* A key of up to three numbers or pointers. */
struct map_words {
	uint64_t a, b, c;
};

/* The two arguments that make a variable the key. It must have no padding. */
#define MAP_KEY(variable) &(variable), sizeof(variable)

struct map_entry {
	void *value;
	uint32_t number;
	uint32_t len;
	char key[]; /* then a NUL, and then the value */
};

struct map_slot {
	uint64_t hash;
	struct map_entry *entry; /* NULL in an empty slot */
};

struct map {
	struct map_slot *slots;
	struct map_entry **entries; /* by number */
	size_t size;		    /* of slots: 0 or a power of two */
	size_t count;
};

/* Overlapping loads, where htally_hash_bytes() goes byte by byte. */
static inline uint64_t map_hash(const char *key, size_t len)
{
	uint64_t head = 0, tail = 0, hash = HTALLY_GOLDEN * len;

	if (len < 4)
		return htally_hash_bytes(0, key, len);
	if (len < 8) {
		memcpy(&head, key, 4);
		memcpy(&tail, key + len - 4, 4);
		return htally_hash_fold(head ^ HTALLY_GOLDEN, tail ^ hash);
	}
	for (size_t at = 0; at < len; at += 16) {
		memcpy(&head, key + MIN_OF(at, len - 8), 8);
		memcpy(&tail, key + MIN_OF(at + 8, len - 8), 8);
		hash = htally_hash_fold(head ^ HTALLY_GOLDEN, tail ^ hash);
	}
	return hash;
}

/* Inline, since most keys have a constant length. NULL if it is not there. */
static inline struct map_entry *map_find(const struct map *map, const void *key,
					 size_t len)
{
	const uint64_t hash = map_hash(key, len);

	for (size_t i = hash; map->size; i++) {
		const struct map_slot *slot = &map->slots[i & (map->size - 1)];

		if (!slot->entry ||
		    (slot->hash == hash && slot->entry->len == len &&
		     !memcmp(slot->entry->key, key, len)))
			return slot->entry;
	}
	return NULL;
}

static inline void *map_get(const struct map *map, const void *key, size_t len)
{
	const struct map_entry *entry = map_find(map, key, len);

	return entry ? entry->value : NULL;
}

/* Adds a key that is not there. Returns its value: @size zeroed bytes. */
void *map_add(struct map *map, const void *key, size_t len, size_t size);
/* A key's number. One that is not there is added, with no value. */
uint32_t map_number(struct map *map, const void *key, size_t len);
/* Frees the keys and values too. */
void map_free(struct map *map);

#endif
