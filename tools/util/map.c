// SPDX-License-Identifier: MIT
#include "tools/util/map.h"

#include "tools/util/cli.h"

#define FIRST_SIZE 64

static void *zeroed(size_t count, size_t size)
{
	return memset(cli_resize(NULL, count, size), 0, count * size);
}

static void place(struct map *map, struct map_slot slot)
{
	size_t i = slot.hash;

	while (map->slots[i & (map->size - 1)].entry)
		i++;
	map->slots[i & (map->size - 1)] = slot;
}

static void grow(struct map *map)
{
	const struct map old = *map;

	map->size = MAX_OF(2 * old.size, FIRST_SIZE);
	map->slots = zeroed(map->size, sizeof(*map->slots));
	for (size_t i = 0; i < old.size; i++)
		if (old.slots[i].entry)
			place(map, old.slots[i]);
	free(old.slots);
}

void *map_add(struct map *map, const void *key, size_t len, size_t size)
{
	const size_t offset = htally_align(sizeof(struct map_entry) + len + 1,
					   _Alignof(max_align_t));
	struct map_entry *entry = zeroed(1, offset + size);

	if (map->count == UINT32_MAX || len > UINT32_MAX)
		/* NOLINTNEXTLINE(concurrency-mt-unsafe): one thread. */
		exit(cli_fail("out of memory"));
	entry->value = (char *)entry + offset;
	entry->number = (uint32_t)map->count;
	entry->len = (uint32_t)len;
	memcpy(entry->key, key, len);
	map->entries =
		cli_grow(map->entries, map->count, sizeof(struct map_entry *));
	map->entries[map->count++] = entry;
	if (2 * map->count > map->size)
		grow(map);
	place(map, (struct map_slot){ map_hash(key, len), entry });
	return entry->value;
}

uint32_t map_number(struct map *map, const void *key, size_t len)
{
	const struct map_entry *entry = map_find(map, key, len);

	if (entry)
		return entry->number;
	map_add(map, key, len, 0);
	return (uint32_t)map->count - 1;
}

void map_free(struct map *map)
{
	for (size_t i = 0; i < map->count; i++)
		free(map->entries[i]);
	free(map->entries);
	free(map->slots);
	*map = (struct map){ 0 };
}
