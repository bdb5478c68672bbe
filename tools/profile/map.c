// SPDX-License-Identifier: MIT
#include "tools/profile/map.h"

#include <string.h>

#include "tools/util/cli.h"

static void *zeroed(size_t count, size_t size)
{
	return memset(cli_resize(NULL, count, size), 0, count * size);
}

static void grow(struct map *map)
{
	const struct map old = *map;

	map->size = MAX_OF(2 * old.size, 64);
	map->slots = zeroed(map->size, sizeof(*map->slots));
	for (size_t i = 0; i < old.size; i++)
		if (old.slots[i].value)
			*map_probe(map, old.slots[i].key) = old.slots[i];
	free(old.slots);
}

void *map_add(struct map *map, struct map_key key, size_t size)
{
	void *value = zeroed(1, size);

	if (2 * ++map->count > map->size)
		grow(map);
	*map_probe(map, key) = (struct map_slot){ key, value };
	return value;
}

void map_free(struct map *map)
{
	for (size_t i = 0; i < map->size; i++)
		free(map->slots[i].value);
	free(map->slots);
	*map = (struct map){ 0 };
}
